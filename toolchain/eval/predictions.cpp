#include "eval/predictions.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "front_end/spelling.hpp"
#include "records/cell.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

/// The readers' messages name the options of test data, but prediction files have their own.
std::string with_own_options(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    const std::string name = option.name.ends_with("_column") ? "column" : option.name;
    return fmt::format("`prediction_{}{}{}`", name, option.value.empty() ? "" : "=", option.value);
  });
}

std::vector<Record> read_rows(const DataFile& file, const EvalOptions& options) try {
  Records reader(file, Fields::of_predictions(file.input_column), {.progress = options.progress});
  std::vector<Record> rows;
  while (options.limit == 0 || rows.size() < options.limit) {
    std::optional<Record> row = reader.next();
    if (!row) break;
    if (row->input.size() > kMaxScoredBytes) {
      refuse(reader.name(), "line {}: passes the limit of {} bytes for a prediction; split the row",
             row->line, kMaxScoredBytes);
    }
    rows.push_back(std::move(*row));
  }
  return rows;
} catch (const InputError& error) {
  throw InputError(error.file(), with_own_options(error.cause()));
} catch (const UsageError& error) {
  throw UsageError(error.file(), with_own_options(error.cause()));
}

/// Returns one saved row for each row of the test data.
std::vector<Record> rows_in_step(std::vector<Record> saved, const fs::path& path,
                                 const TestData& data, bool is_limited) {
  const std::vector<std::size_t> firsts = data.first_variants();
  const std::size_t items = std::set(firsts.begin(), firsts.end()).size();
  // An editor leaves blank lines at the end. A blank line that a row needs is an empty output.
  const auto is_blank = [](const Record& row) {
    return trim(row.input).empty() && row.targets.empty();
  };
  const std::size_t filled =
      saved.rend() - std::find_if_not(saved.rbegin(), saved.rend(), is_blank);
  const auto fits = [&](std::size_t count) { return filled <= count && count <= saved.size(); };
  bool agrees = fits(firsts.size());
  for (std::size_t i = 0; agrees && i < firsts.size(); ++i)
    agrees = saved[i].input == saved[firsts[i]].input;
  if (!agrees && fits(items)) {
    std::vector<Record> repeated;
    for (std::size_t i = 0, item = 0; i < firsts.size(); ++i)
      repeated.push_back(firsts[i] == i ? saved[item++] : Record(repeated[firsts[i]]));
    return repeated;
  }
  if (!fits(firsts.size())) {
    refuse(path, "has {} predictions, but {} has {} rows{}; give one for each, in the same order",
           filled, data.name, firsts.size(),
           items < firsts.size() ? fmt::format(" with {} distinct inputs", items) : "");
  }
  if (is_limited && !agrees) {
    refuse(path,
           "could have a prediction for each row, or for each distinct input, and its start does "
           "not tell which; leave out `limit`");
  }
  saved.resize(firsts.size());
  return saved;
}

/// Saved rows may include the inputs that they answer. A field that holds none of the test data's
/// inputs could be an id, or the outputs themselves, so in that case the user must have named the
/// column.
void require_same_order(const std::vector<Record>& saved, const DataFile& file,
                        const TestData& data) {
  const fs::path& path = file.paths[0];
  std::set<std::string> inputs;
  for (const Record& row : data.rows) inputs.insert(ScoreRules().leveled(row.input));
  const auto answered = [](const Record& row) {
    return ScoreRules().leveled(row.targets.empty() ? "" : row.targets[0]);
  };
  inputs.erase("");
  if (std::ranges::none_of(saved,
                           [&](const Record& row) { return inputs.contains(answered(row)); })) {
    const auto other = std::ranges::find_if(saved, has_letter, answered);
    if (other == saved.end() || !file.input_column.empty()) return;
    refuse(path,
           "line {}: '{}' beside '{}' is no input of the test data; name the outputs with "
           "`prediction_column`, or read whole lines with `prediction_format=lines`",
           other->line, excerpt(other->targets[0], 60), excerpt(other->input, 60));
  }
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (saved[i].targets.empty() || answered(saved[i]) == ScoreRules().leveled(data.rows[i].input))
      continue;
    refuse(path,
           "line {}: answers '{}', where the test data has '{}'; put both files in the same order",
           saved[i].line, excerpt(saved[i].targets[0]), excerpt(data.rows[i].input));
  }
}

/// Returns the length of `input` at the start of `text`, or of a number that may stand there.
/// Returns 0 if neither is there.
std::size_t lead_length(std::string_view text, std::string_view input, bool may_be_number) {
  if (text.starts_with(input) &&
      text.substr(input.size(), 1).find_first_not_of("\t ,;|") == text.npos)
    return input.size();
  const std::string_view cell = text.substr(0, text.find('\t'));
  return may_be_number && is_digits(cell) ? cell.size() : 0;
}

/// Some decoders print each input before its output, or a row's number before its ranked outputs.
/// Such a lead is dropped if every line starts with one and the gold does not.
void drop_leads(std::vector<Record>& saved, const TestData& data, bool is_ranked) {
  std::vector<std::size_t> leads;
  std::size_t longer = 0, unlike_gold = 0;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const Record& pair = data.rows[i];
    leads.push_back(lead_length(saved[i].input, pair.input, is_ranked));
    if (saved[i].format != DataFormat::lines || leads[i] == 0) return;
    longer += trim(saved[i].input).size() > leads[i] ? 1 : 0;
    unlike_gold += lead_length(pair.targets[0], pair.input, is_ranked) == 0 ? 1 : 0;
  }
  if (2 * std::min(longer, unlike_gold) <= saved.size()) return;
  for (std::size_t i = 0; i < saved.size(); ++i) saved[i].input.erase(0, leads[i] + 1);
}

/// A bracket is not enough, since a plain answer, such as one in IPA, may also start with one.
bool starts_as_json(std::string_view line) {
  return line.starts_with("{\"") || line.starts_with("[\"");
}

/// Parses the ranked outputs on one line: either form that `run` writes with `n_best`, a JSON
/// array, or outputs between tabs. The row gets any input that the line names.
std::vector<std::string> ranked_outputs(Record& row, const fs::path& path) {
  std::vector<std::string> outputs;
  if (starts_as_json(row.input)) {
    const Json saved = parse_json(row.input, path, row.line);
    if (saved.contains("input") && saved["input"].is_string()) row.targets = {saved["input"]};
    for (const Json& one : saved.is_array() ? saved : saved.value("n_best", Json::array({saved}))) {
      const Json& output = one.contains("output") ? one["output"] : one;
      if (!output.is_string())
        refuse(
            path,
            "line {}: has no 'output' for each of 'n_best'; save the outputs as an array of texts",
            row.line);
      outputs.push_back(output);
    }
  } else {
    std::vector<std::string> cells;
    for (const auto cell : std::views::split(row.input, '\t'))
      cells.emplace_back(cell.begin(), cell.end());
    const bool has_scores =
        cells.size() > 1 && cells[1].find('.') != std::string::npos && Json::accept(cells[1]);
    for (std::size_t i = 0; i < cells.size(); i += has_scores ? 2 : 1) outputs.push_back(cells[i]);
  }
  outputs.resize(std::max<std::size_t>(outputs.size(), 1));
  return outputs;
}

}  // namespace

Outputs read_predictions(const fs::path& path, const TestData& data, const EvalOptions& options) {
  DataFile file = options.predictions;
  file.paths = {path};
  const bool is_ranked = options.translate.n_best > 1;
  if (is_ranked && !(file.input_column + file.separator).empty())
    throw UsageError(
        "with `n_best`, a line's outputs are all read; leave out `prediction_column` and "
        "`prediction_separator`");
  if (is_ranked) file.format = DataFormat::lines;
  std::vector<Record> rows = rows_in_step(read_rows(file, options), path, data, options.limit > 0);
  const auto is_gold = [](const Record& saved, const Record& pair) {
    return saved.input == pair.targets[0];
  };
  if (!data.is_gold_alone && !file.contents &&
      real_path(path) == real_path(options.test_data.paths[0]) &&
      std::ranges::equal(rows, data.rows, is_gold))
    throw UsageError(
        path,
        "is the test data too, and its predictions are the gold itself; check `prediction_column`");
  if (is_ranked || file.format == DataFormat::automatic) drop_leads(rows, data, is_ranked);
  std::vector<std::vector<std::string>> lists;
  lists.reserve(rows.size());
  for (Record& row : rows)
    lists.push_back(is_ranked ? ranked_outputs(row, path) : std::vector{row.input});
  if (is_ranked && std::ranges::max(lists, {}, &std::vector<std::string>::size).size() == 1) {
    refuse(path,
           "has one output in each row, as in '{}'; put each row's ranked outputs on its line, in "
           "a JSON array or with tabs between them, or leave out `n_best`",
           excerpt(rows[0].input, 60));
  }
  if (!data.is_gold_alone) require_same_order(rows, file, data);
  const bool has_backslashes = std::ranges::any_of(data.rows, [](const Record& row) {
    return fmt::format("{}{}", row.input, fmt::join(row.targets, "")).find('\\') !=
           std::string::npos;
  });
  Outputs outputs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::vector<std::string>& texts = lists[i];
    const bool is_json = is_ranked && starts_as_json(rows[i].input);
    for (std::string& text : texts) {
      // Phonetic alphabets use the backslash, and `run` leaves it alone in a row with no line end.
      if (rows[i].format == DataFormat::lines && !is_json &&
          (!has_backslashes || has_line_end(data.rows[i].input)))
        text = from_one_line(text);
      if (rows[i].format == DataFormat::table &&
          std::ranges::count(data.rows[i].targets, text) == 0)
        text = without_guard(text);
    }
    outputs.texts.push_back(texts[0]);
    texts.resize(std::min<std::size_t>(texts.size(), options.translate.n_best));
    outputs.runners_up.emplace_back(texts.begin() + 1, texts.end());
  }
  return outputs;
}

}  // namespace imf
