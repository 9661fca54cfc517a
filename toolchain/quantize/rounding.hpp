// What an export may know beyond the weights, to round them better or more coarsely.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "algebra/dense.hpp"

namespace imf {

/// What a sample shows of one matmul, in the checkpoint's terms: not balanced, nor rotated. Errors
/// E in its weights add about tr(E^T G E H) / 2 to the KL divergence.
struct ProductMoments {
  /// H, the mean of x x^T over its inputs. Matmuls that read the same inputs share it.
  std::shared_ptr<const Dense> inputs{};
  /// G, the sum of g g^T over the gradients at its outputs. Each row has only its own group's
  /// columns. A table has none, so that rare letters count as much as any, and G is then I / rows.
  std::shared_ptr<const Dense> outputs{};
  /// False if the sample hardly excited the matmul, so that both moments say little about other
  /// text. The weights are then rounded to nearest.
  bool are_reliable = false;
};

/// By the name of each `MatrixSpec`, and of each embedding.
using Moments = std::map<std::string, ProductMoments>;

/// Returns the key in `Moments` for the KV graph's folded form of a cross-attention's `k`. The
/// inputs of that matmul are the queries of all heads.
inline std::string folded_name(const std::string& k) { return k + ".folded"; }

/// The step of each quantization grid, as a fraction of each row's root mean square. The keys are
/// those of `Moments`.
using Steps = std::map<std::string, float>;

struct Rounding {
  Moments moments{};  ///< Without them, each weight goes to its nearest level.
  Steps steps{};      ///< Without them, int8 has its finest grid, and tables are not rounded.
  int threads = 1;
};

}  // namespace imf
