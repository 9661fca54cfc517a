// Runs the kernels on whole sets of rows, divided among the threads.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/meter.hpp"
#include "base/thread_pool.hpp"
#include "engine/cache.hpp"

namespace imf::native {

/// A view of floats, in rows that are padded as the kernels want them.
struct Rows {
  float* values = nullptr;
  std::size_t count = 0, width = 0;

  Rows() = default;
  Rows(Buffer& memory, std::size_t count, std::size_t width) : count(count), width(width) {
    values = memory.hold<float>(count * stride());
  }

  /// One more cache line keeps a column's values out of each other's cache sets.
  [[nodiscard]] std::size_t stride() const { return padded(width) + kCacheLine / sizeof(float); }
  float* operator[](std::size_t row) const { return values + row * stride(); }
  /// A view that starts at this column. The kernels cannot take it as whole, padded rows.
  [[nodiscard]] Rows from_column(std::size_t column) const {
    Rows view = *this;
    view.values += column;
    return view;
  }
  [[nodiscard]] Rows slice(std::size_t first, std::size_t rows) const {
    Rows view = *this;
    view.values = (*this)[first];
    view.count = rows;
    return view;
  }
};

/// One sequence's rows in a forward pass, and the keys and values that they attend to.
struct Span {
  std::size_t first_row = 0, rows = 0;
  std::size_t first_position = 0;
  const Cache* cache = nullptr;
  std::size_t keys = 0;
};

/// Which heads of a cache are meant, and how they attend.
struct Heads {
  std::size_t first = 0, count = 0, d_kv = 0;
  bool is_causal = false;
  std::span<const float> bias{};  ///< [count, distances], or empty.
  std::size_t zero_distance = 0;
};

/// What `prepare` does to each row first.
struct Scaling {
  std::span<const float> gains{};  ///< If empty, the rows are not scaled.
  std::optional<float> epsilon{};  ///< If set, `gains` are those of an RMS norm.
};

/// Scratch memory for a forward pass, which the next one can reuse.
struct Workspace {
  Buffer stream, projected, context, hidden, operand;
  std::vector<Buffer> of_thread;
};

/// For one caller at a time. Each operation lets the meter cancel the work.
class Operations {
 public:
  Operations(const Kernels& kernels, ThreadPool& threads, Workspace& workspace, Meter& meter);

  void normalize(const Rows& x, std::span<const float> gains, float epsilon);
  /// The result lasts until the next call.
  Operand prepare(const Rows& x, const Scaling& scaling, const Matrix& matrix);
  /// Like `prepare`, but may overwrite the rows.
  Operand prepare_in_place(const Rows& x, const Matrix& matrix);

  void multiply(const Operand& x, const Matrix& matrix, const Rows& out);
  void multiply_add(const Operand& x, const Matrix& matrix, const Rows& out);
  /// out = activation(x W) * (x U). `up` may be null.
  void multiply_gated(const Operand& x, Activation activation, const Matrix& matrix,
                      const Matrix* up, const Rows& out);

  /// Writes each span's keys and values to its cache.
  void remember(std::span<const Span> spans, const Heads& heads, const Rows& keys,
                const Rows& values);
  void attend(std::span<const Span> spans, const Heads& heads, const Rows& queries,
              const Rows& out);

 private:
  template <typename Task>
  void share(std::size_t count, std::size_t cycles, const Task& task);
  template <typename Task>
  void each_row(const Rows& x, const Task& task);
  template <typename Task>
  void each_panel(const Operand& x, const Matrix& matrix, const Task& task);
  void hold_scratch(std::size_t floats);
  [[nodiscard]] float* scratch(std::size_t thread) const;

  const Kernels& kernels_;
  ThreadPool& threads_;
  Workspace& workspace_;
  Meter& meter_;
};

}  // namespace imf::native
