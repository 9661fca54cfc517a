#include "records/records.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "records/table_layout.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

std::string_view first_content(LineReader& lines, std::size_t most) {
  for (std::size_t ahead = 0; ahead < most && lines.peek(ahead) != nullptr; ++ahead) {
    const std::string_view text = trim(*lines.peek(ahead));
    if (!text.empty() && !text.starts_with("```")) return text;
  }
  return {};
}

DataFormat guess_format(const RecordSource& source, const fs::path& path) {
  const auto& [lines, sheet, layout, fields, extension, is_live] = source;
  const auto is_any = [&](std::initializer_list<std::string_view> all) {
    return std::ranges::count(all, source.extension) > 0;
  };
  if (is_any({".jsonl", ".ndjson", ".json"})) return DataFormat::json;
  if (is_any({".csv", ".tsv"})) return DataFormat::table;
  const bool has_columns = !fields.input.chosen.empty() || !fields.target.chosen.empty() ||
                           fields.prefix || !layout.separator.empty() || !layout.header ||
                           layout.quotes;
  if (!has_columns && (extension == ".dict" || path.filename().native().starts_with("cmudict")))
    return DataFormat::dict;
  const bool has_fields = has_columns || fields.with_targets;
  if (!has_fields && is_any({".ass", ".htm", ".html", ".markdown", ".md", ".srt", ".ssa", ".vtt",
                             ".xhtml", ".xml"}))
    return DataFormat::lines;
  // A line of prose may start with a bracket, and "[1]" is even valid JSON.
  const std::string_view first = first_content(lines, is_live && !has_fields ? 1 : 100);
  const bool opens_json = first == "[" || (has_fields && first == "{") ||
                          first.starts_with("{\"") || first.starts_with("[{\"");
  if (opens_json ||
      (first.find_first_of("[{") == 0 && first.find('"') != first.npos && Json::accept(first)))
    return DataFormat::json;
  if (has_columns) return DataFormat::table;
  if (!layout.input_paths.empty()) return DataFormat::lines;
  if (fields.with_targets && looks_like_dictionary(lines)) return DataFormat::dict;
  return fields.are_lexicon ? DataFormat::table : lines_or_table(source);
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
      "format", name,
      {{"auto", automatic}, {"lines", lines}, {"json", json}, {"table", table}, {"dict", dict}});
}

Records::Records(DataFile data, Fields fields, ReadOptions options)
    : data_(std::move(data)), fields_(std::move(fields)), options_(std::move(options)) {
  if (data_.paths.empty() || std::ranges::any_of(data_.paths, &fs::path::empty))
    throw UsageError("a data file has no path; name one");
  if (options_.append_column && data_.paths.size() > 1)
    throw UsageError("`append_column` returns one file, so it takes only one; run it for each");
  if (options_.confidence_column && !options_.append_column)
    throw UsageError("`confidence_column` goes beside the answers; give `append_column` too");
  if (!data_.prefix_column.empty()) fields_.choose_prefix(data_.prefix_column);
  if (!is_utf8(data_.target_separator)) throw UsageError("`target_separator` must be UTF-8 text");
  open(data_.paths[0]);
}

void Records::open(const fs::path& path) {
  ++files_opened_;
  file_has_rows_ = false;
  auto lines = std::make_unique<LineReader>(path, data_, options_.progress);
  if (options_.append_column || (options_.rewrites_lines && data_.paths.size() == 1))
    sheet_.emplace(options_, *lines);
  RecordSource source{
      .lines = *lines,
      .sheet = sheet_ ? &*sheet_ : nullptr,
      .layout = data_,
      .fields = fields_,
      .extension = ascii_lower(path.extension().native()),
      .is_live = is_stream(path) && !sheet_ && !fields_.with_targets && !fields_.are_predictions};
  format_ = data_.format == DataFormat::automatic ? guess_format(source, path) : data_.format;
  const bool has_cells = format_ == DataFormat::json || format_ == DataFormat::table;
  if (!has_cells && fields_.prefix)
    throw UsageError("`prefix_column` needs columns, so the `format` must be 'table' or 'json'");
  if (format_ != DataFormat::lines && !options_.append_column) {
    lines->copy_to(nullptr);
    sheet_.reset();
    source.sheet = nullptr;
  }
  reader_ = !has_cells                    ? read_line_records(source, format_)
            : format_ == DataFormat::json ? read_json_records(source)
                                          : read_table_records(source);
  lines_ = std::move(lines);
}

std::optional<Record> Records::next() {
  std::optional<Record> record;
  while (!(record = reader_->next())) {
    if (!file_has_rows_ && data_.paths.size() > 1) empty_files_.push_back(name());
    if (files_opened_ == data_.paths.size()) return std::nullopt;
    open(data_.paths[files_opened_]);
  }
  file_has_rows_ = true;
  record->format = format_;
  if (!data_.target_separator.empty())
    record->targets = split_targets(record->targets, data_.target_separator);
  return record;
}

Sheet& Records::sheet() {
  if (!sheet_) throw UsageError("a file is written back only with `append_column`");
  return *sheet_;
}

}  // namespace imf
