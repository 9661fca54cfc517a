#include "t5/precision.hpp"

#include "base/errors.hpp"

namespace imf {

const PrecisionTraits& traits_of(Precision precision) {
  static constexpr std::array<PrecisionTraits, kPrecisions.size()> kTable{{
      {.name = "fp32", .bits = 32, .cer_delta_limit = 0.2},
      {.name = "fp16", .bits = 16, .cer_delta_limit = 1},
      {.name = "int8", .bits = 8, .cer_delta_limit = 2, .is_quantized = true},
      // ONNX Runtime's int4 kernel rounds a lone row differently, so a batch would change near
      // ties.
      {.name = "int4",
       .bits = 4,
       .cer_delta_limit = 3,
       .is_quantized = true,
       .batches_exactly = false},
  }};
  return kTable.at(static_cast<std::size_t>(precision));
}

std::vector<std::string_view> precision_names() {
  std::vector<std::string_view> names;
  names.reserve(kPrecisions.size());
  for (const Precision precision : kPrecisions) names.push_back(traits_of(precision).name);
  return names;
}

std::optional<Precision> find_precision(std::string_view name) {
  for (const Precision precision : kPrecisions) {
    if (traits_of(precision).name == name) return precision;
  }
  return std::nullopt;
}

std::string to_string(Precision precision) { return std::string(traits_of(precision).name); }

Precision parse_precision(std::string_view name) {
  return kPrecisions.at(index_of_choice("precision", name, precision_names()));
}

}  // namespace imf
