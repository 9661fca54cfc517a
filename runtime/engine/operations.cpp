#include "engine/operations.hpp"

#include <algorithm>

namespace imf::native {

Operations::Operations(const Kernels& kernels, ThreadPool& threads, Workspace& workspace,
                       Meter& meter)
    : kernels_(kernels), threads_(threads), workspace_(workspace), meter_(meter) {
  workspace_.of_thread.resize(threads.size());
}

/// `cycles` is a rough cost of all the tasks.
template <typename Task>
void Operations::share(std::size_t count, std::size_t cycles, const Task& task) {
  constexpr std::size_t kWorthSharing = 8000;
  if (cycles < kWorthSharing) {
    for (std::size_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  threads_.run(count, task);
  meter_.tick();
}

template <typename Task>
void Operations::each_row(const Rows& x, const Task& task) {
  const std::size_t together = divide_up(x.count, 8 * threads_.size());
  share(divide_up(x.count, together), x.count * x.width,
        [&](std::size_t index, std::size_t thread) {
          for (std::size_t row = index * together; row < std::min(x.count, (index + 1) * together);
               ++row)
            task(row, thread);
        });
}

/// Calls task(panel, first row, rows, thread). A panel's tasks are consecutive, so that its weights
/// are read from memory once.
template <typename Task>
void Operations::each_panel(const Operand& x, const Matrix& matrix, const Task& task) {
  constexpr std::size_t kBytesPerCycle = 16, kWholeTiles = 12;
  const std::size_t together =
      round_up(divide_up(x.rows, divide_up(x.rows, kProductRows)), kWholeTiles);
  const std::size_t parts = divide_up(x.rows, together);
  const std::size_t bytes = matrix.panels() * matrix.panel_bytes();
  share(matrix.panels() * parts, bytes / kBytesPerCycle * divide_up(x.rows, 4),
        [&](std::size_t index, std::size_t thread) {
          const std::size_t first = index % parts * together;
          task(index / parts, first, std::min(together, x.rows - first), thread);
        });
}

void Operations::hold_scratch(std::size_t floats) {
  for (Buffer& memory : workspace_.of_thread) memory.hold<float>(floats);
}

float* Operations::scratch(std::size_t thread) const {
  return workspace_.of_thread[thread].as<float>();
}

void Operations::normalize(const Rows& x, std::span<const float> gains, float epsilon) {
  each_row(x, [&](std::size_t row, std::size_t) {
    kernels_.normalize(x[row], x.width, gains.data(), epsilon, x[row]);
  });
}

Operand Operations::prepare(const Rows& x, const Scaling& scaling, const Matrix& matrix) {
  const Operand operand = operand_for(matrix, x.count, workspace_.operand);
  hold_scratch(padded(x.width));
  each_row(x, [&](std::size_t row, std::size_t thread) {
    float* const scaled = scratch(thread);
    if (scaling.epsilon) {
      kernels_.normalize(x[row], x.width, scaling.gains.data(), *scaling.epsilon, scaled);
    } else if (scaling.gains.empty()) {
      std::copy_n(x[row], padded(x.width), scaled);
    } else {
      std::transform(scaling.gains.begin(), scaling.gains.end(), x[row], scaled, std::multiplies());
    }
    kernels_.prepare(scaled, operand, row);
  });
  return operand;
}

Operand Operations::prepare_in_place(const Rows& x, const Matrix& matrix) {
  const Operand operand = operand_for(matrix, x.count, workspace_.operand);
  each_row(x, [&](std::size_t row, std::size_t) {
    std::fill(x[row] + x.width, x[row] + padded(x.width), 0.0F);
    kernels_.prepare(x[row], operand, row);
  });
  return operand;
}

void Operations::multiply(const Operand& x, const Matrix& matrix, const Rows& out) {
  each_panel(x, matrix, [&](std::size_t panel, std::size_t first, std::size_t rows, std::size_t) {
    kernels_.multiply({matrix, panel, x, first, rows, out[first] + panel * kPanel, out.stride()});
  });
}

void Operations::multiply_add(const Operand& x, const Matrix& matrix, const Rows& out) {
  each_panel(x, matrix, [&](std::size_t panel, std::size_t first, std::size_t rows, std::size_t) {
    kernels_.multiply(
        {matrix, panel, x, first, rows, out[first] + panel * kPanel, out.stride(), /*adds=*/true});
  });
}

void Operations::multiply_gated(const Operand& x, Activation activation, const Matrix& matrix,
                                const Matrix* up, const Rows& out) {
  hold_scratch(2 * kProductRows * kPanel);
  each_panel(
      x, matrix, [&](std::size_t panel, std::size_t first, std::size_t rows, std::size_t thread) {
        float* const inner = scratch(thread);
        float* const gate = up != nullptr ? inner + rows * kPanel : nullptr;
        kernels_.multiply({matrix, panel, x, first, rows, inner, kPanel});
        if (up != nullptr) kernels_.multiply({*up, panel, x, first, rows, gate, kPanel});
        kernels_.activate(activation, inner, gate, rows, out[first] + panel * kPanel, out.stride());
      });
}

void Operations::remember(std::span<const Span> spans, const Heads& heads, const Rows& keys,
                          const Rows& values) {
  share(spans.size() * heads.count, 4 * keys.count * heads.count * heads.d_kv,
        [&](std::size_t index, std::size_t) {
          const Span& span = spans[index / heads.count];
          const std::size_t head = index % heads.count, column = head * heads.d_kv;
          for (std::size_t i = 0; i < span.rows; ++i) {
            const std::size_t position = span.first_position + i;
            kernels_.remember(span.cache->layout(),
                              span.cache->pages()[position / kPagePositions] +
                                  span.cache->offset_of(heads.first + head),
                              position % kPagePositions, keys[span.first_row + i] + column,
                              values[span.first_row + i] + column);
          }
        });
}

void Operations::attend(std::span<const Span> spans, const Heads& heads, const Rows& queries,
                        const Rows& out) {
  const std::size_t distances = heads.bias.size() / heads.count;
  std::vector<Attention> tasks;
  std::size_t most_keys = 0, cycles = 0;
  for (const Span& span : spans) {
    most_keys = std::max(most_keys, span.keys);
    cycles += (span.rows + 4) * padded(span.keys) * heads.count * heads.d_kv / 8;
    for (std::size_t head = 0; head < heads.count; ++head) {
      for (std::size_t i = 0; i < span.rows; i += kAttentionQueries) {
        tasks.push_back(
            {.layout = span.cache->layout(),
             .queries = queries[span.first_row + i] + head * heads.d_kv,
             .query_stride = queries.stride(),
             .count = std::min(kAttentionQueries, span.rows - i),
             .first_position = span.first_position + i,
             .pages = span.cache->pages(),
             .head_offset = span.cache->offset_of(heads.first + head),
             .keys = span.keys,
             .is_causal = heads.is_causal,
             .bias = {heads.bias.subspan(head * distances, distances), heads.zero_distance},
             .out = out[span.first_row + i] + head * heads.d_kv,
             .out_stride = out.stride()});
      }
    }
  }
  hold_scratch(attention_scratch_floats(most_keys, heads.d_kv));
  share(tasks.size(), cycles, [&](std::size_t index, std::size_t thread) {
    kernels_.attend(tasks[index], scratch(thread));
  });
}

}  // namespace imf::native
