#pragma once

#include <string>
#include <vector>

#include "imf/model.hpp"

namespace imf {

/// Counts the outputs that did not end by themselves.
class CutOutputs {
 public:
  void add(const Hypothesis& output);
  [[nodiscard]] std::size_t capped() const { return capped_; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::size_t rows_ = 0, capped_ = 0, looping_ = 0, cut_back_ = 0, guarded_ = 0;
};

}  // namespace imf
