#include "imf/common.hpp"

#include <array>

#include "support/errors.hpp"

namespace imf {

std::string to_string(Precision precision) {
  constexpr std::array kNames{"fp32", "fp16", "int8", "int4"};
  return kNames.at(static_cast<std::size_t>(precision));
}

Precision parse_precision(std::string_view name) {
  using enum Precision;
  return choose<Precision>("precision", name,
                           {{"fp32", fp32}, {"fp16", fp16}, {"int8", int8}, {"int4", int4}});
}

}  // namespace imf
