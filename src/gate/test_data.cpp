#include "gate/test_data.hpp"

#include <cmath>
#include <set>

#include "decode/batches.hpp"
#include "decode/search.hpp"
#include "score/limits.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"

namespace imf {
namespace {

// A chunk's limits bound the gate's memory, and the work that an interruption loses.
constexpr std::size_t kChunkRows = 128;
constexpr std::size_t kChunkTextBytes = 16384;
constexpr std::size_t kChunkOutputTokens = 32768;

const DataFile& checked_data(const GateOptions& options) {
  length_cap(options.max_len, 0);
  check_limits(options.scoring);
  if (const double share = options.mismatch_max.value_or(0);
      std::isnan(share) || share < 0 || share > 100)
    throw UsageError("`mismatch_max` must be a percentage, from 0 to 100");
  if (!options.test_data.prefix_column.empty())
    throw UsageError(
        "the gate feeds text as other runtimes do; put each tag in its input, and leave out "
        "`prefix_column`");
  return options.test_data;
}

}  // namespace

TestData::TestData(const GateOptions& options, const Progress& progress)
    : TestData(checked_data(options), options.limit,
               {.input = kMaxInputBytes, .target = 2 * kMaxInputBytes}, {.progress = progress}) {}

TestData::TestData(const DataFile& file, std::size_t limit, RowSizes most,
                   const ReadOptions& read) {
  Records reader(file, true, read);
  name = reader.name();
  files.emplace_back(name, 0);
  while (limit == 0 || rows.size() < limit) {
    std::optional<Record> row = reader.next();
    if (!row) break;
    if (reader.name() != files.back().first) {
      files.emplace_back(reader.name(), rows.size());
      name += ", " + reader.name();
    }
    if (row->input.size() > most.input ||
        std::ranges::max(row->targets, {}, &std::string::size).size() > most.target) {
      refuse(reader.name(),
             "line {}: passes the limits of {} bytes of input and {} of target; split the row",
             row->line, most.input, most.target);
    }
    rows.push_back(std::move(*row));
  }
  if (std::ranges::all_of(rows, [](const Record& row) { return row.input.empty(); })) {
    refuse(name, "holds no pairs of input and target; check that it is the right file");
  }
  warnings = reader.warnings();
}

const std::string& TestData::file_of(const Record& row) const {
  const auto index = static_cast<std::size_t>(&row - rows.data());
  return std::ranges::partition_point(files,
                                      [&](const auto& file) { return file.second <= index; })[-1]
      .first;
}

std::string TestData::place_of(const Record& row) const {
  return (files.size() > 1 ? file_of(row) + ":" : "") + std::to_string(row.line);
}

ScoreSheet TestData::score(const std::vector<std::string>& outputs,
                           const Progress& progress) const {
  std::vector<Golds> golds;
  golds.reserve(rows.size());
  for (const Record& row : rows) golds.emplace_back(row.targets);
  Meter meter(progress, "scoring", rows.size());
  return {outputs, golds, meter};
}

bool TestData::has_several_answers() const {
  return std::ranges::any_of(rows, [](const Record& row) { return row.targets.size() > 1; });
}

std::string TestData::digest() const {
  Digest digest;
  for (const Record& row : rows) {
    digest.add_field(row.input);
    // No text holds this byte, and one target digests as it does alone.
    digest.add_field(fmt::to_string(fmt::join(row.targets, "\xff")));
  }
  return digest.hex();
}

std::size_t TestData::distinct_inputs() const {
  std::set<std::string_view> inputs;
  for (const Record& row : rows) inputs.insert(row.input);
  return inputs.size() - inputs.count("");
}

std::size_t TestData::rows_over_cap(int max_len) const {
  return std::ranges::count_if(rows, [&](const Record& row) {
    const std::string shortest = std::ranges::min(row.targets, {}, &std::string::size);
    return !row.input.empty() && std::ssize(shortest) > length_cap(max_len, row.input.size());
  });
}

std::vector<Chunk> TestData::chunks(int max_len) const {
  Chunk runnable;
  std::vector<std::size_t> lengths;
  for (const Record& row : rows) {
    if (row.input.empty()) continue;
    runnable.push_back(&row);
    lengths.push_back(row.input.size() + row.targets[0].size());
  }
  const auto limit = [&](std::size_t length) {
    return std::min(
        {kChunkRows, kChunkTextBytes / length, kChunkOutputTokens / length_cap(max_len, length)});
  };
  std::vector<Chunk> chunks;
  for (const std::vector<std::size_t>& batch : plan_batches(lengths, limit)) {
    Chunk& chunk = chunks.emplace_back();
    for (const std::size_t row : batch) chunk.push_back(runnable[row]);
  }
  return chunks;
}

}  // namespace imf
