#include "eval/test_data.hpp"

#include <cmath>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "package/metadata_rules.hpp"
#include "schedule/batches.hpp"
#include "score/limits.hpp"
#include "search/search.hpp"
#include "system/digest.hpp"
#include "text/diacritics.hpp"
#include "unicode/characters.hpp"
#include "unicode/normal_forms.hpp"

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

/// Reads the inputs for gold-only data from their own files, line by line.
void add_parallel_inputs(TestData& data, const DataFile& gold, std::size_t limit,
                         const Progress& progress) {
  if (!data.is_gold_alone)
    throw UsageError(
        data.name,
        "has inputs of its own; leave out `inputs`, or read whole lines with `format=lines`");
  DataFile file = gold;
  if (std::exchange(file.contents, {})) file.format = DataFormat::automatic;
  file.paths = gold.input_paths;
  Records reader(file, Fields(file.input_column), {.progress = progress});
  std::size_t count = 0;
  for (std::size_t row = 0; limit == 0 || row < limit; ++row) {
    std::optional<Record> input = reader.next();
    if (!input) break;
    if (row < data.rows.size() || !trim(input->input).empty()) count = row + 1;
    if (row < data.rows.size()) data.rows[row].input = std::move(input->input);
  }
  if (count != data.rows.size()) {
    refuse(reader.name(), "has {} inputs, but {} has {} rows; give one for each, in the same order",
           count, data.name, data.rows.size());
  }
  data.is_gold_alone = false;
}

/// Lines that start in another script and end in ASCII are more likely pairs than gold.
void refuse_spaced_pairs(const TestData& data) {
  const auto is_pair = [](const Record& row) {
    const std::u32string text = code_points(trim(row.targets[0]));
    return text.find(U' ') != text.npos && is_letter(text[0]) && script_of(text[0]) != "Latn" &&
           text.back() < 0x80 &&
           std::ranges::any_of(
               text, [](char32_t point) { return point < 0x80 && is_letter(point); });
  };
  if (4 * std::ranges::count_if(data.rows, is_pair) <= 3 * std::ssize(data.rows)) return;
  refuse(data.name,
         "its lines, such as '{}', could be gold alone or pairs; give `format=lines` for the "
         "first, and `separator` or `format=dict` for the second",
         excerpt(data.rows[0].targets[0], 60));
}

}  // namespace

// Hamza, madda and the vowel signs of Indic scripts belong to their letters, and stay.
std::string without_marks(std::string_view gold, bool of_any_script) {
  std::u32string points = code_points(of_any_script ? to_nfd(gold) : std::string(gold));
  std::erase_if(points, [&](char32_t point) {
    return is_diacritic(point) && (of_any_script || !abjad_of_mark(point).empty());
  });
  return of_any_script ? to_nfc(to_utf8(points)) : to_utf8(points);
}

TestData::TestData(const GateOptions& options, const Progress& progress)
    : TestData(checked_data(options), options.limit,
               {.input = kMaxInputBytes, .target = 2 * kMaxInputBytes},
               {.is_raw = true, .phonemes = options.scoring.phonemes}, progress) {}

TestData::TestData(const DataFile& file, std::size_t limit, RowSizes most, ScoreRules rules,
                   const Progress& progress)
    : rules(rules), most(most) {
  Fields fields(file.input_paths.empty() ? file.input_column : "", file.target_column, true);
  fields.may_lack_inputs = true;
  Records reader(file, fields, {.progress = progress});
  name = reader.name();
  files.emplace_back(name, 0);
  while (limit == 0 || rows.size() < limit) {
    std::optional<Record> row = reader.next();
    if (!row) break;
    if (reader.name() != files.back().first) {
      files.emplace_back(reader.name(), rows.size());
      name += ", " + reader.name();
    }
    if (rows.empty()) is_gold_alone = row->lacks_input;
    if (row->lacks_input != is_gold_alone) {
      refuse(reader.name(),
             "line {}: has {} input, unlike the rows before it; give all or none their inputs",
             row->line, is_gold_alone ? "an" : "no");
    }
    rows.push_back(std::move(*row));
  }
  if (!reader.empty_files().empty())
    refuse(reader.empty_files()[0], "holds no rows; check that it is the right file");
  // An editor leaves blank lines at the end.
  while (is_gold_alone && !rows.empty() && trim(rows.back().targets[0]).empty()) rows.pop_back();
  if (!file.input_paths.empty() && !rows.empty()) add_parallel_inputs(*this, file, limit, progress);
  if (rows.empty() ||
      (!is_gold_alone && std::ranges::all_of(rows, &std::string::empty, &Record::input)))
    refuse(name, "holds no pairs of input and target; check that it is the right file");
  require_sizes();
  if (is_gold_alone && file.format == DataFormat::automatic) refuse_spaced_pairs(*this);
}

void TestData::require_sizes() const {
  for (const Record& row : rows) {
    if (row.input.size() <= most.input &&
        std::ranges::max(row.targets, {}, &std::string::size).size() <= most.target)
      continue;
    refuse(file_of(row),
           "line {}: passes the limits of {} bytes of input and {} of target; split the row",
           row.line, most.input, most.target);
  }
}

void TestData::strip_marks_for_inputs(bool is_for_diacritizer) {
  if (!is_gold_alone) return;
  std::size_t marked = 0;
  for (Record& row : rows) {
    row.input = without_marks(row.targets[0], is_for_diacritizer);
    marked += to_nfc(row.input) != to_nfc(row.targets[0]) ? 1 : 0;
  }
  require_sizes();
  if (marked > 0 && (is_for_diacritizer || 2 * marked >= rows.size())) return;
  refuse(name,
         "has one text in each row, as in '{}', and that is enough only for a diacritizer's gold; "
         "name the file of inputs with `inputs`, or say how its rows are split with `separator` or "
         "`format=dict`",
         excerpt(rows[0].targets[0], 60));
}

std::vector<std::size_t> TestData::first_variants() const {
  std::map<std::pair<std::string, std::string_view>, std::size_t> first_rows;
  std::vector<std::size_t> firsts(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool stands_alone = counts_each_row || is_gold_alone || rows[i].input.empty();
    firsts[i] = stands_alone
                    ? i
                    : first_rows.try_emplace({rules.leveled(rows[i].input), rows[i].prefix}, i)
                          .first->second;
  }
  return firsts;
}

void TestData::join_variants(const std::vector<std::size_t>& firsts) {
  constexpr std::size_t kMostVariants = 1000;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (firsts[i] == i) continue;
    std::vector<std::string>& all = rows[firsts[i]].targets;
    for (const std::string& target : rows[i].targets) {
      if (std::ranges::count(all, target) == 0) all.push_back(target);
    }
    if (all.size() > kMostVariants) {
      refuse(file_of(rows[i]),
             "line {}: the input '{}' passes the limit of {} answers; check `input_column`",
             rows[i].line, excerpt(rows[i].input, 60), kMostVariants);
    }
  }
  keep_rows([&](std::size_t row) { return firsts[row] == row; });
}

void TestData::leave_out(const SeenRows& seen) {
  if (seen.empty()) return;
  const std::size_t before = rows.size();
  keep_rows([&](std::size_t row) {
    const std::string& input = rows[row].input;
    return !seen.contains(fingerprint_of(input)) &&
           !seen.contains(fingerprint_of(without_marks(input, false)));
  });
  seen_rows = before - rows.size();
  if (seen_rows == 0 || distinct_inputs() >= kMinParitySamples) return;
  refuse(name,
         "calibration sees {} of its {} rows, which then do not count, and the gate needs {} "
         "distinct inputs; calibrate on other rows, such as those of the training set",
         seen_rows, before, kMinParitySamples);
}

void TestData::keep_rows(const std::function<bool(std::size_t row)>& is_kept) {
  std::vector<Record> kept;
  auto file = files.begin();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (; file != files.end() && file->second == i; ++file) file->second = kept.size();
    if (is_kept(i)) kept.push_back(std::move(rows[i]));
  }
  rows = std::move(kept);
}

const std::string& TestData::file_of(const Record& row) const {
  const auto index = static_cast<std::size_t>(&row - rows.data());
  return std::ranges::partition_point(files,
                                      [&](const auto& file) { return file.second <= index; })[-1]
      .first;
}

ScoreSheet TestData::score(const std::vector<std::string>& outputs,
                           const Progress& progress) const {
  std::vector<Golds> golds;
  golds.reserve(rows.size());
  for (const Record& row : rows) golds.emplace_back(row.targets);
  Meter meter(progress, "scoring", rows.size());
  return {outputs, golds, rules, meter};
}

std::optional<ScoreSheet> TestData::score_items(const std::vector<std::string>& outputs,
                                                const Progress& progress) const {
  const std::vector<std::size_t> firsts = first_variants();
  const std::vector<std::string> own = of_first_variants(outputs, firsts);
  if (own.size() == rows.size()) return std::nullopt;
  TestData items = *this;
  items.join_variants(firsts);
  return items.score(own, progress);
}

bool TestData::has_several_answers() const {
  return std::ranges::any_of(rows, [](const Record& row) { return row.targets.size() > 1; });
}

std::string TestData::digest() const {
  Digest digest;
  for (const Record& row : rows) {
    digest.add_field(row.input);
    // No text holds this byte, and a single target is digested without any separator.
    digest.add_field(fmt::to_string(fmt::join(row.targets, "\xff")));
  }
  return digest.hex();
}

std::size_t TestData::distinct_inputs() const {
  std::set<std::string_view> inputs;
  for (const Record& row : rows) inputs.insert(row.input);
  return inputs.size() - inputs.count("");
}

bool is_over_cap(const Record& row, int max_len) {
  const std::string shortest = std::ranges::min(row.targets, {}, &std::string::size);
  return !row.input.empty() && std::ssize(shortest) > length_cap(max_len, row.input.size());
}

std::size_t TestData::rows_over_cap(int max_len) const {
  return std::ranges::count_if(rows, [&](const Record& row) { return is_over_cap(row, max_len); });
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
