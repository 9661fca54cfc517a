#include "gate/predictions.hpp"

#include <algorithm>

#include "records/escapes.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

/// The readers name the options of test data, and these files have their own.
std::string with_own_options(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    const std::string name = option.name.ends_with("_column") ? "column" : option.name;
    return fmt::format("`prediction_{}{}{}`", name, option.value.empty() ? "" : "=", option.value);
  });
}

std::vector<Record> read_rows(const DataFile& file, const EvalOptions& options,
                              std::vector<std::string>& warnings) try {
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
  // The result names the file already.
  const std::string lead = reader.name() + ": ";
  for (const std::string& warning : reader.warnings())
    warnings.push_back(
        with_own_options(warning.substr(warning.starts_with(lead) ? lead.size() : 0)));
  return rows;
} catch (const InputError& error) {
  throw InputError(error.file(), with_own_options(error.cause()));
} catch (const UsageError& error) {
  throw UsageError(error.file(), with_own_options(error.cause()));
}

}  // namespace

Outputs read_predictions(const fs::path& path, const TestData& data, const EvalOptions& options) {
  DataFile file = options.predictions;
  file.path = path;
  file.more_paths.clear();
  Outputs outputs;
  std::vector<Record> rows = read_rows(file, options, outputs.warnings);
  // An editor leaves blank lines at the end. Any that a row needs is an empty output.
  while (rows.size() > data.rows.size() && trim(rows.back().input).empty() &&
         rows.back().targets.empty())
    rows.pop_back();
  if (rows.size() != data.rows.size()) {
    refuse(path,
           "has {} predictions, but {} has {} rows; give one for each row, in the same order{}{}",
           rows.size(), data.name, data.rows.size(), outputs.warnings.empty() ? "" : "\n  ",
           fmt::join(outputs.warnings, "\n  "));
  }
  const auto is_gold = [](const Record& saved, const Record& pair) {
    return saved.input == pair.targets[0];
  };
  if (real_path(path) == real_path(options.test_data.path) &&
      std::ranges::equal(rows, data.rows, is_gold))
    throw UsageError(
        path,
        "is the test data too, and its predictions are the gold itself; check `prediction_column`");
  const bool has_backslashes = std::ranges::any_of(data.rows, [](const Record& row) {
    return fmt::format("{}{}", row.input, fmt::join(row.targets, "")).find('\\') !=
           std::string::npos;
  });
  std::vector<std::size_t> strays;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].targets.empty() && trim(rows[i].targets[0]) != trim(data.rows[i].input))
      strays.push_back(i);
    // Phonetic alphabets use the backslash, and `run` leaves it alone in a row with no line end.
    const bool is_escaped =
        rows[i].is_line && (!has_backslashes || has_line_end(data.rows[i].input));
    outputs.texts.push_back(is_escaped ? from_one_line(rows[i].input) : std::move(rows[i].input));
  }
  if (!strays.empty()) {
    outputs.warnings.push_back(
        fmt::format("{} rows answer other inputs than the test data's, first line {}: '{}', not "
                    "'{}'; check that both files are in the same order",
                    strays.size(), rows[strays[0]].line, excerpt(rows[strays[0]].targets[0]),
                    excerpt(data.rows[strays[0]].input)));
  }
  return outputs;
}

}  // namespace imf
