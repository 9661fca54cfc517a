#include "records/records.hpp"

#include <algorithm>
#include <ranges>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

std::string_view first_content(LineReader& lines) {
  for (std::size_t ahead = 0; ahead < 100 && lines.peek(ahead) != nullptr; ++ahead) {
    if (const std::string_view text = trim(*lines.peek(ahead)); !text.empty()) return text;
  }
  return {};
}

DataFormat guess_format(const RecordSource& source, bool is_pipe) {
  const auto& [lines, notes, sheet, layout, fields, extension, notes_spaces] = source;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json")
    return DataFormat::json;
  if (extension == ".csv" || extension == ".tsv") return DataFormat::table;
  const bool has_fields = fields.with_targets || !fields.input.chosen.empty() || fields.prefix ||
                          !layout.separator.empty() || !layout.header || !layout.quotes;
  // A sheet that was saved as text is written back as one.
  if (!has_fields && sheet != nullptr && sheet->has_column() &&
      first_content(lines).find('\t') != std::string_view::npos)
    return DataFormat::table;
  // Any line is a fair input, so a pipe or a .txt file is never second-guessed.
  if (!has_fields && (is_pipe || extension == ".txt")) return DataFormat::lines;
  const std::string_view first = first_content(lines);
  const bool is_record = (first.starts_with('{') || first.starts_with('[')) && Json::accept(first);
  if (!has_fields)
    return is_record && first.starts_with("{\"") ? DataFormat::json : DataFormat::lines;
  return is_record || first == "[" || first.starts_with('{') || first.starts_with("[{")
             ? DataFormat::json
             : DataFormat::table;
}

std::vector<std::string> split_targets(const std::vector<std::string>& cells,
                                       std::string_view separator) {
  std::vector<std::string> targets;
  for (const std::string& cell : cells) {
    for (const auto piece : std::views::split(cell, separator)) {
      const std::string_view target = trim({piece.begin(), piece.end()});
      if (!target.empty()) targets.emplace_back(target);
    }
  }
  return targets.empty() ? cells : targets;
}

}  // namespace

DataFormat parse_data_format(std::string_view name) {
  using enum DataFormat;
  return choose<DataFormat>(
      "format", name, {{"auto", automatic}, {"lines", lines}, {"json", json}, {"table", table}});
}

Records::Records(const DataFile& data, bool with_targets, ReadOptions options)
    : Records(data, Fields(data.input_column, data.target_column, with_targets),
              std::move(options)) {}

Records::Records(DataFile data, Fields fields, ReadOptions options)
    : data_(std::move(data)), fields_(std::move(fields)), options_(std::move(options)) {
  if (options_.append_column && !data_.more_paths.empty())
    throw UsageError("`append_column` returns one file, so it takes only one; run it for each");
  if (options_.confidence_column && !options_.append_column)
    throw UsageError("`confidence_column` goes beside the answers; give `append_column` too");
  if (!data_.prefix_column.empty()) fields_.choose_prefix(data_.prefix_column);
  if (!is_utf8(data_.target_separator)) throw UsageError("`target_separator` must be UTF-8 text");
  open(data_.path);
}

void Records::open(const fs::path& path) {
  ++files_opened_;
  file_has_rows_ = false;
  auto lines = std::make_unique<LineReader>(path, data_.encoding, notes_, options_.progress);
  if (options_.append_column || (options_.rewrites_lines && data_.more_paths.empty()))
    sheet_.emplace(options_, *lines);
  RecordSource source{.lines = *lines,
                      .notes = notes_,
                      .sheet = sheet_ ? &*sheet_ : nullptr,
                      .layout = data_,
                      .fields = fields_,
                      .extension = ascii_lower(path.extension().native()),
                      .notes_spaces = options_.notes_spaces};
  const DataFormat format =
      data_.format == DataFormat::automatic ? guess_format(source, path == "-") : data_.format;
  if (format == DataFormat::lines && fields_.with_targets)
    throw UsageError("test data needs targets, so its `format` cannot be 'lines'");
  if (format == DataFormat::lines && fields_.prefix)
    throw UsageError("`prefix_column` needs columns, so the `format` cannot be 'lines'");
  if (format != DataFormat::lines && !options_.append_column) {
    sheet_.reset();
    source.sheet = nullptr;
  }
  reader_ = format == DataFormat::json    ? read_json_records(source)
            : format == DataFormat::table ? read_table_records(source)
                                          : read_line_records(source);
  lines_ = std::move(lines);
}

std::optional<Record> Records::next() {
  std::optional<Record> record;
  while (!(record = reader_->next())) {
    if (!file_has_rows_ && !data_.more_paths.empty())
      notes_.add_once("empty", "holds no rows; check that it is the right file");
    if (files_opened_ > data_.more_paths.size()) return std::nullopt;
    open(data_.more_paths[files_opened_ - 1]);
  }
  file_has_rows_ = true;
  if (!data_.target_separator.empty())
    record->targets = split_targets(record->targets, data_.target_separator);
  return record;
}

Sheet& Records::sheet() {
  if (!sheet_) throw UsageError("a file is written back only with `append_column`");
  return *sheet_;
}

}  // namespace imf
