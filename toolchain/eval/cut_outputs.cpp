#include "eval/cut_outputs.hpp"

#include <fmt/format.h>

namespace imf {

void CutOutputs::add(const Hypothesis& output) {
  ++rows_;
  capped_ += output.truncated ? 1 : 0;
  (output.truncated ? looping_ : cut_back_) += output.loops ? 1 : 0;
  guarded_ += output.guarded ? 1 : 0;
}

std::vector<std::string> CutOutputs::warnings() const {
  std::vector<std::string> warnings;
  if (capped_ > 0) {
    warnings.push_back(fmt::format(
        "{} of {} outputs were cut by the length cap{}{}", capped_, rows_,
        looping_ > 0 ? fmt::format(", and in {} the output repeats itself", looping_) : "",
        looping_ < capped_ ? "; see `max_len`" : ""));
  }
  if (cut_back_ > 0) {
    warnings.push_back(fmt::format(
        "in {} of {} outputs the model repeated itself, and was cut back to its first round",
        cut_back_, rows_));
  }
  if (guarded_ > 0)
    warnings.push_back(fmt::format("the loop guard stopped {} of {} outputs", guarded_, rows_));
  return warnings;
}

}  // namespace imf
