#include "export/shrink_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace imf {

void check_shrink_options(const ExportOptions& options) {
  const auto& [calibrate, bits, neurons, smallest, max_rise] = options.shrink;
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw UsageError(message);
  };
  const auto may_write = [&](Precision precision) {
    return options.precisions.empty() ? precision == Precision::int8
                                      : std::ranges::count(options.precisions, precision) > 0;
  };
  const bool has_sample = !calibrate.paths.empty(),
             has_gate = !options.gate.test_data.paths.empty();
  require(!bits || (*bits >= kFewestBits && *bits <= kMostBits),
          fmt::format("`bits` must be from {} to {}", kFewestBits, kMostBits));
  require(!neurons || (*neurons > 1 && *neurons <= 100),
          "`neurons` is the percentage to keep, over 1 and up to 100, as in 75");
  require(!max_rise || (*max_rise >= 0 && std::isfinite(*max_rise)),
          "`max_rise` must be a percentage, as in 3");
  require(!neurons || has_sample, "`neurons` needs sample inputs; give `calibrate` a file of them");
  require(!max_rise || smallest, "`max_rise` needs `smallest`");
  require(!smallest || (has_sample && has_gate),
          "`smallest` needs pairs in `calibrate` to search on, and others in `test_data` to prove "
          "its choice");
  require(!smallest || !(bits || neurons),
          "`smallest` chooses `bits` and `neurons`; leave them out");
  if (bits || smallest) {
    const std::string name = bits ? "`bits`" : "`smallest`";
    require(may_write(Precision::int8), name + " makes an int8 zip; add int8 to `precision`");
    require(options.compression != Compression::store,
            name + " makes a zip smaller by compression; leave that on");
  }
  require(!has_sample || neurons || may_write(Precision::int8) || may_write(Precision::int4),
          "`calibrate` changes only int8 and int4; add one of them to `precision`");
  require(neurons.value_or(100) == 100 || !has_gate || !may_write(Precision::fp32),
          "the gate holds fp32 to the checkpoint's own logits, which `neurons` changes; take fp32 "
          "out of `precision`");
}

std::vector<std::string> shrink_warnings(const ExportOptions& options, const ExportResult& result) {
  const std::optional<SizeSearch>& search = result.search;
  std::vector<std::string> warnings;
  if (options.decoder == Decoder::plain) {
    warnings.emplace_back(
        "without decoder-kv.onnx, imf runs as fast as ever, but other runtimes compute the whole "
        "output again for each token: about 6 times the decoder's work for a word of 12 bytes, and "
        "190 times for a sentence of 380");
  }
  if (options.shrink.bits && options.shrink.calibrate.paths.empty())
    warnings.emplace_back("`bits` loses far less with sample inputs in `calibrate`");
  if (search && std::ranges::none_of(search->candidates, &SizeCandidate::is_chosen)) {
    warnings.push_back(fmt::format(
        "every candidate raises the error rate by more than {} % of itself, so the int8 zip is "
        "only calibrated; `max_rise` allows more",
        search->max_rise));
  } else if (search && std::ranges::any_of(result.zips, [](const ExportedZip& zip) {
               return zip.precision == Precision::int8 && !zip.published();
             })) {
    warnings.emplace_back(
        "the search never sees the test data, and the gate has failed its choice; a lower "
        "`max_rise` "
        "gives a more faithful zip");
  }
  return warnings;
}

}  // namespace imf
