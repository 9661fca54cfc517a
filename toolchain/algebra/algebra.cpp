#include "algebra/algebra.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/cpu.hpp"
#include "kernels/kernels.hpp"

namespace imf {
namespace {

using native::divide_up;
using native::kProductRows;
using native::kStrip;
using native::padded;

/// This many terms of each sum are packed at a time.
constexpr std::size_t kMostTerms = 512;

/// Writes `scale` times `from`, or times its transpose, as `rows` rows of `kWidth`. Anything beyond
/// `from` is filled with zeros.
template <std::size_t kWidth>
void pack(const DenseView& from, bool transposes, float scale, std::size_t rows, float* out) {
  const std::size_t height = transposes ? from.columns : from.rows;
  const std::size_t width = transposes ? from.rows : from.columns;
  vectorized([&] {
    for (std::size_t row = 0; row < height; ++row) {
      float* const line = out + row * kWidth;
      if (transposes) {
        for (std::size_t i = 0; i < width; ++i) line[i] = scale * from[i][row];
      } else {
        for (std::size_t i = 0; i < width; ++i) line[i] = scale * from[row][i];
      }
      std::fill(line + width, line + kWidth, 0.0F);
    }
  });
  std::fill(out + height * kWidth, out + rows * kWidth, 0.0F);
}

DenseView lines_of(const DenseView& view, bool are_rows, std::size_t first, std::size_t end) {
  return are_rows ? view.rows_between(first, end) : view.columns_between(first, end);
}

DenseView panel_of(const DenseView& matrix, std::size_t panel) {
  return matrix.columns_between(panel * kPanel, std::min(matrix.columns, (panel + 1) * kPanel));
}

/// Factors one panel's part of a band of U. `corner` is the band's first panel, on the diagonal,
/// and `floors` are given only for that panel.
void factor_panel(const DenseView& corner, const DenseView& panel, const float* floors) {
  for (std::size_t row = 0; row < panel.rows; ++row) {
    for (std::size_t above = 0; above < row; ++above)
      add_multiple(panel[row], panel[above], -corner[above][row]);
    if (floors != nullptr) panel[row][row] = std::max(panel[row][row], floors[row]);
    const float inverse = 1 / (floors != nullptr ? std::sqrt(panel[row][row]) : corner[row][row]);
    for (std::size_t i = 0; i < kPanel; ++i) panel[row][i] *= inverse;
    if (floors != nullptr) std::fill_n(panel[row], row, 0.0F);
  }
}

}  // namespace

void Algebra::add_product(const DenseView& out, const Factor& a, const Factor& b, float scale,
                          Part part) {
  const std::size_t panels = divide_up(out.columns, kPanel);
  const std::size_t bands = divide_up(out.rows, kProductRows);
  const native::Kernels& kernels = native::supported_kernels()[0];
  const std::size_t all_terms = a.is_transposed ? a.view.rows : a.view.columns;
  for (std::size_t first = 0; first < all_terms; first += kMostTerms) {
    const std::size_t end = std::min(all_terms, first + kMostTerms), terms = padded(end - first);
    auto* const left = left_.hold<float>(terms * out.rows);
    auto* const right = right_.hold<float>(terms * panels * kPanel);
    threads_.run(terms / kPanel, [&](std::size_t block, std::size_t) {
      const std::size_t top = first + block * kPanel;
      pack<kPanel>(lines_of(a.view, a.is_transposed, top, std::min(end, top + kPanel)),
                   a.is_transposed, scale, out.rows, left + block * out.rows * kPanel);
    });
    threads_.run(panels * native::kStrips, [&](std::size_t strip, std::size_t) {
      const DenseView outputs =
          lines_of(b.view, b.is_transposed, std::min(out.columns, strip * kStrip),
                   std::min(out.columns, (strip + 1) * kStrip));
      pack<kStrip>(lines_of(outputs, !b.is_transposed, first, end), b.is_transposed, 1, terms,
                   right + strip * terms * kStrip);
    });
    const native::Operand operand{
        .rows = out.rows, .inputs = terms, .values = left_.as<std::byte>()};
    const native::Matrix matrix{.inputs = terms,
                                .outputs = out.columns,
                                .weights = right_.as<std::byte>(),
                                .scales = {},
                                .offsets = {}};
    threads_.run(bands * panels, [&](std::size_t index, std::size_t) {
      const std::size_t top = index / panels * kProductRows, panel = index % panels;
      if (part == Part::upper && (panel + 1) * kPanel <= top) return;
      kernels.multiply({matrix, panel, operand, top, std::min(kProductRows, out.rows - top),
                        out[top] + panel * kPanel, out.stride, /*adds=*/true});
    });
  }
}

Dense Algebra::product(const Factor& a, const Factor& b) {
  Dense out(a.is_transposed ? a.view.columns : a.view.rows,
            b.is_transposed ? b.view.rows : b.view.columns);
  add_product(out, a, b);
  return out;
}

void Algebra::factor(const DenseView& matrix, float least_share) {
  std::vector<float> floors(matrix.rows);
  for (std::size_t i = 0; i < floors.size(); ++i) floors[i] = least_share * matrix[i][i];
  for (std::size_t top = 0; top < matrix.rows; top += kPanel) {
    const std::size_t end = std::min(matrix.rows, top + kPanel);
    const DenseView band = matrix.rows_between(top, end).columns_between(top, matrix.columns);
    factor_panel(band, band, &floors[top]);
    threads_.run(divide_up(band.columns, kPanel) - 1, [&](std::size_t index, std::size_t) {
      vectorized([&] { factor_panel(band, panel_of(band, index + 1), nullptr); });
    });
    if (end == matrix.rows) break;
    add_product(matrix.rows_between(end, matrix.rows).columns_between(end, matrix.columns),
                transposed(band.columns_between(kPanel, matrix.rows - top)),
                band.columns_between(kPanel, band.columns), -1, Part::upper);
  }
}

Dense feedback_shares(const DenseView& upper) {
  Dense shares = transpose_of(upper);
  for (std::size_t i = 0; i < shares.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) shares[i][j] /= upper[j][j];
    std::fill(shares[i] + i, shares[i] + shares.columns, 0.0F);
  }
  return shares;
}

void Algebra::feed_back(const DenseView& upper, const DenseView& weights, const Choose& choose) {
  const Dense shares = feedback_shares(upper), wishes(weights.rows, weights.columns);
  copy_into(weights, wishes);
  for (std::size_t end = weights.rows, top = 0; end > 0; end = top) {
    top = (end - 1) / kPanel * kPanel;
    threads_.run(divide_up(weights.columns, kOutputGroup), [&](std::size_t group, std::size_t) {
      const std::size_t left = group * kOutputGroup;
      const std::size_t right = std::min(weights.columns, left + kOutputGroup);
      vectorized([&] {
        for (std::size_t input = end; input-- > top;) {
          choose(input, left, wishes.columns_between(left, right));
          for (std::size_t at = left; at < right; at += kPanel) {
            float* const errors = weights[input] + at;
            add_multiple(errors, wishes[input] + at, -1);
            for (std::size_t earlier = top; earlier < input; ++earlier)
              add_multiple(wishes[earlier] + at, errors, shares[input][earlier]);
          }
        }
      });
    });
    add_product(wishes.rows_between(0, top),
                transposed(shares.rows_between(top, end).columns_between(0, top)),
                weights.rows_between(top, end));
  }
  copy_into(wishes, weights);
}

}  // namespace imf
