// The linear algebra of calibration, on the engine's kernels. Every sum has a fixed order, so no
// result depends on the number of threads.
#pragma once

#include <cstdint>
#include <functional>

#include "algebra/dense.hpp"
#include "base/thread_pool.hpp"

namespace imf {

/// One operand of a matmul.
struct Factor {
  DenseView view;
  bool is_transposed = false;

  Factor(const DenseView& view, bool is_transposed = false)
      : view(view), is_transposed(is_transposed) {}
};

inline Factor transposed(const DenseView& view) { return {view, true}; }

/// Error feedback among outputs stays within groups of this many.
inline constexpr std::size_t kOutputGroup = 256;

/// Only one thread may call it at a time.
class Algebra {
 public:
  explicit Algebra(int threads) : threads_(threads) {}

  enum class Part : std::uint8_t { whole, upper };

  /// out += scale a b. `out` starts at a panel, and the rest of its last panel is written too.
  /// With `upper`, some of what lies below its diagonal is left as it was.
  void add_product(const DenseView& out, const Factor& a, const Factor& b, float scale = 1,
                   Part part = Part::whole);
  Dense product(const Factor& a, const Factor& b);

  /// Cholesky's H = U^T U, in the upper triangle of the leading square. Any columns B after that
  /// square's last panel become U^-T B. No pivot falls below `least_share` of its diagonal entry.
  void factor(const DenseView& matrix, float least_share);

  /// Called with the desired values (`wishes`) for one group of outputs, for each input up to
  /// `input`. It overwrites the row of `input` with the values that will be stored. It runs on any
  /// thread, and must not allocate.
  using Choose =
      std::function<void(std::size_t input, std::size_t first_output, const DenseView& wishes)>;

  /// Error feedback, as in GPTQ. It replaces `weights`, which is [inputs, outputs], one input at a
  /// time from the last. Each desired value makes up for the errors so far, as well as it can for
  /// inputs whose second moments have the Cholesky factor `upper`.
  void feed_back(const DenseView& upper, const DenseView& weights, const Choose& choose);

 private:
  ThreadPool threads_;
  native::Buffer left_, right_;
};

/// Computes the feedback coefficients from a Cholesky factor: an error in j moves the desired value
/// of each earlier i by [j][i] times as much.
Dense feedback_shares(const DenseView& upper);

}  // namespace imf
