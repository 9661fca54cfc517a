#include "calibrate/sample.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "calibrate/draw.hpp"
#include "calibrate/sample_scripts.hpp"
#include "system/digest.hpp"
#include "text/windows.hpp"

namespace imf {
namespace {

// These limits are all in bytes of input.
constexpr std::size_t kLeastSample = 5000;
/// More would take longer, and hardly round better.
constexpr std::size_t kMostCalibrated = 64'000, kMostSetAside = 32'000;
/// This limit bounds the tape's memory.
constexpr std::size_t kLongestText = 384;

/// The model should see pieces like those that it is tested on, even if the sample is running text.
std::size_t window_for(const TestData* test_data) {
  if (test_data == nullptr) return kLongestText;
  std::size_t longest = 16;
  for (const Record& row : test_data->rows) longest = std::max(longest, row.input.size());
  return std::min(longest, kLongestText);
}

}  // namespace

Sample::Sample(const ShrinkOptions& options, const DataFile& test_file, const TestData* test_data,
               const Metadata& metadata, const Progress& progress) {
  // A diacritizer's text mostly comes with its marks.
  const bool is_diacritizer = metadata.task == "diacritization";
  const bool is_gold = test_data != nullptr && test_data->is_gold_alone;
  const Draw draw =
      Draw::from(options.calibrate, test_file,
                 {.most_bytes = kMostCalibrated + (options.smallest ? kMostSetAside : 0),
                  .window = window_for(test_data),
                  .wants_targets = options.smallest,
                  .strips_marks = is_diacritizer || is_gold,
                  .of_any_script = is_diacritizer && (is_gold || options.smallest)},
                 progress);
  name = draw.name;
  if (draw.bytes < kLeastSample) {
    refuse(name,
           "has {} bytes of distinct inputs, but calibration needs at least {}; add more rows",
           draw.bytes, kLeastSample);
  }

  std::size_t to_set_aside = options.smallest ? draw.bytes / 3 : 0;
  Digest digest;
  std::vector<std::string> inputs;
  for (const auto& [fingerprint, row] : draw.rows) {
    seen.insert(fingerprint);
    seen.insert(row.origins.begin(), row.origins.end());
    digest.add_field(inputs.emplace_back(row.input));
    for (const std::string& target : row.targets) digest.add_field(target);
    if (!row.targets.empty() && row.input.size() <= to_set_aside) {
      to_set_aside -= row.input.size();
      set_aside.push_back(
          {.input = row.input, .targets = {row.targets.begin(), row.targets.end()}});
      continue;
    }
    for (const Window& piece : split_windows(row.input, kLongestText)) {
      if (!piece.text.empty()) texts.emplace_back(piece.text);
    }
  }
  if (to_set_aside > draw.bytes / 4)
    refuse(name,
           "has too few inputs with a target; `smallest` needs pairs in `calibrate`, to judge by");
  require_scripts(name, inputs, test_data, metadata);
  recipe = {
      .sample_rows = draw.rows.size(), .sample_bytes = draw.bytes, .sample_sha256 = digest.hex()};
}

}  // namespace imf
