#include "calibrate/sample.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "calibrate/sample_scripts.hpp"
#include "system/digest.hpp"
#include "text/windows.hpp"

namespace imf {
namespace {

// All in bytes of input.
constexpr std::size_t kLeastSample = 5000;
/// More would take longer, and hardly round better.
constexpr std::size_t kMostCalibrated = 64'000, kMostSetAside = 32'000;
/// It bounds the tape's memory.
constexpr std::size_t kLongestText = 384;

/// The options that say how to read the test data hold for the sample too, where they can.
DataFile laid_out_like(const DataFile& test, DataFile sample) {
  if (sample.contents) return sample;
  const fs::path extension = sample.paths[0].extension();
  const bool is_alike = test.paths.empty() || test.paths[0].extension() == extension;
  const auto inherit = [&](auto DataFile::* field) {
    if (sample.*field == DataFile().*field) sample.*field = test.*field;
  };
  inherit(&DataFile::encoding);
  if (is_alike) inherit(&DataFile::format);
  if (!is_alike && extension == ".txt") return sample;
  for (const auto field : {&DataFile::separator, &DataFile::input_column, &DataFile::target_column,
                           &DataFile::target_separator})
    inherit(field);
  inherit(&DataFile::header);
  inherit(&DataFile::quotes);
  return sample;
}

/// Keeps the rows with the lowest fingerprints, which is a fair draw from a file of any size.
class Draw {
 public:
  struct Drawn {
    Record row;
    std::uint32_t of_whole = 0;  ///< The fingerprint of the row that this was cut from.
  };

  explicit Draw(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  void offer(Record row, std::uint32_t of_whole) {
    if (is_blank(row.input)) return;
    const std::uint32_t key = fingerprint_of(row.input);
    if (key > highest_) return;
    const std::size_t size = row.input.size();
    if (rows.try_emplace(key, Drawn{std::move(row), of_whole}).second) bytes += size;
    for (; bytes > most_bytes_; rows.erase(highest_)) {
      highest_ = rows.rbegin()->first;
      bytes -= rows.rbegin()->second.row.input.size();
    }
  }

  std::map<std::uint32_t, Drawn> rows;
  std::size_t bytes = 0;

 private:
  std::size_t most_bytes_;
  std::uint32_t highest_ = UINT32_MAX;
};

/// The model should see pieces like those that it is tested on, even if the sample is running text.
std::size_t window_for(const TestData* test_data) {
  if (test_data == nullptr) return kLongestText;
  std::size_t longest = 16;
  for (const Record& row : test_data->rows) longest = std::max(longest, row.input.size());
  return std::min(longest, kLongestText);
}

std::string draw_inputs(const DataFile& file, const TestData* test_data, bool is_diacritizer,
                        Draw& draw, const Progress& progress) {
  const std::size_t window = window_for(test_data);
  const bool is_gold = test_data != nullptr && test_data->is_gold_alone;
  Records reader(file, Fields(file.input_column), {.progress = progress});
  while (std::optional<Record> row = reader.next()) {
    // A diacritizer's text mostly comes with its marks.
    if (is_gold || is_diacritizer)
      row->input = without_marks(row->input, is_gold && is_diacritizer);
    const std::uint32_t of_whole = fingerprint_of(row->input);
    for (const Window& piece : split_windows(row->input, window))
      draw.offer({.input = std::string(piece.text)}, of_whole);
  }
  const std::vector<std::string> names(file.paths.begin(), file.paths.end());
  return fmt::to_string(fmt::join(names, ", "));
}

std::string draw_pairs(const DataFile& file, bool is_diacritizer, Draw& draw,
                       const Progress& progress) try {
  TestData pairs(file, 0, {.input = kMaxInputBytes, .target = 2 * kMaxInputBytes}, {}, progress);
  if (pairs.is_gold_alone && !is_diacritizer &&
      std::ranges::all_of(pairs.rows, [](const Record& row) {
        return without_marks(row.targets[0], false) == row.targets[0];
      }))
    refuse(pairs.name, "has inputs alone");
  pairs.strip_marks_for_inputs(is_diacritizer);
  for (Record& row : pairs.rows) {
    const std::uint32_t of_whole = fingerprint_of(row.input);
    draw.offer(std::move(row), of_whole);
  }
  return pairs.name;
} catch (const InputError& error) {
  refuse(error.file(), "{}; `smallest` needs pairs of input and target in `calibrate`",
         error.cause());
}

}  // namespace

Sample::Sample(const ShrinkOptions& options, const DataFile& test_file, const TestData* test_data,
               const Metadata& metadata, const Progress& progress) {
  const DataFile file = laid_out_like(test_file, options.calibrate);
  const bool is_diacritizer = metadata.task == "diacritization";
  Draw draw(kMostCalibrated + (options.smallest ? kMostSetAside : 0));
  name = options.smallest ? draw_pairs(file, is_diacritizer, draw, progress)
                          : draw_inputs(file, test_data, is_diacritizer, draw, progress);
  if (draw.bytes < kLeastSample) {
    refuse(name,
           "has {} bytes of distinct inputs, but calibration needs at least {}; add more rows",
           draw.bytes, kLeastSample);
  }

  std::size_t to_set_aside = options.smallest ? draw.bytes / 3 : 0;
  Digest digest;
  std::vector<std::string> inputs;
  // The last row always calibrates, however long the others are.
  for (std::size_t left = draw.rows.size(); auto& [fingerprint, drawn] : draw.rows) {
    Record& row = drawn.row;
    seen.insert({fingerprint, drawn.of_whole});
    digest.add_field(inputs.emplace_back(row.input));
    for (const std::string& target : row.targets) digest.add_field(target);
    if (--left > 0 && to_set_aside > 0) {
      to_set_aside -= std::min(to_set_aside, row.input.size());
      set_aside.push_back(std::move(row));
      continue;
    }
    for (const Window& piece : split_windows(row.input, kLongestText)) {
      if (!piece.text.empty()) texts.emplace_back(piece.text);
    }
  }
  require_scripts(name, inputs, test_data, metadata);
  recipe = {
      .sample_rows = draw.rows.size(), .sample_bytes = draw.bytes, .sample_sha256 = digest.hex()};
}

}  // namespace imf
