#include "records/records.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

class PlainLines : public RecordReader {
 public:
  using RecordReader::RecordReader;

  std::optional<Record> next() override {
    std::optional<std::string> line = lines_.next();
    if (!line) return std::nullopt;
    return Record{.line = lines_.number(), .input = std::move(*line), .target = {}};
  }
};

Field make_field(std::string option, const std::string& chosen, std::vector<std::string> usual,
                 std::size_t position) {
  Field field{.option = std::move(option),
              .names = std::move(usual),
              .is_chosen = !chosen.empty(),
              .position = position};
  if (is_digits(chosen) && chosen.size() < 4) {
    if (std::stoi(chosen) == 0) throw UsageError(field.option + " counts columns from 1");
    field.names.clear();
    field.position = std::stoi(chosen) - 1;
  } else if (field.is_chosen) {
    field.names = {ascii_lower(trim(chosen))};
  }
  return field;
}

std::string_view first_content(LineReader& lines) {
  for (std::size_t ahead = 0; ahead < 100 && lines.peek(ahead) != nullptr; ++ahead) {
    if (const std::string_view text = trim(*lines.peek(ahead)); !text.empty()) return text;
  }
  return {};
}

DataFormat guess_format(const DataFile& file, const std::string& extension, const Fields& fields,
                        LineReader& lines) {
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json")
    return DataFormat::json;
  if (extension == ".csv" || extension == ".tsv") return DataFormat::table;
  const bool has_fields = fields.with_targets || fields.input.is_chosen;
  // Any line is a fair input, so a pipe or a .txt file is never second-guessed.
  if (!has_fields && (file.path == "-" || extension == ".txt")) return DataFormat::lines;
  const std::string_view first = first_content(lines);
  const bool is_record = (first.starts_with('{') || first.starts_with('[')) && Json::accept(first);
  if (!has_fields)
    return is_record && first.starts_with("{\"") ? DataFormat::json : DataFormat::lines;
  return is_record || first == "[" || first.starts_with('{') || first.starts_with("[{")
             ? DataFormat::json
             : DataFormat::table;
}

}  // namespace

DataFormat parse_data_format(std::string_view name) {
  using enum DataFormat;
  return choose<DataFormat>(
      "format", name, {{"auto", automatic}, {"lines", lines}, {"json", json}, {"table", table}});
}

std::optional<std::size_t> Field::find(const std::vector<std::string>& keys) const {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(
        keys, name, [](const std::string& key) { return ascii_lower(trim(key)); });
    if (found != keys.end()) return found - keys.begin();
  }
  return std::nullopt;
}

std::string Field::wanted() const {
  if (is_numbered()) return fmt::format("number {}; check {}", position + 1, option);
  return fmt::format("'{}'; name the right one with {}",
                     excerpt(fmt::to_string(fmt::join(names, "' or '"))), option);
}

void Fields::require_apart(bool are_one, const std::string& file) const {
  if (!with_targets || !are_one) return;
  throw UsageError(file,
                   fmt::format("one field would be both the input and the target; check {} and {}",
                               input.option, target.option));
}

std::unique_ptr<RecordReader> open_records(const DataFile& file, bool with_targets,
                                           const Progress& progress) {
  Fields fields{
      .input =
          make_field("`input_column`", file.input_column, {"input", "src", "source", "text"}, 0),
      .target = make_field("`target_column`", file.target_column, {"target", "tgt", "gold"}, 1),
      .with_targets = with_targets};
  LineReader lines(file.path, progress);
  const std::string extension = ascii_lower(file.path.extension().native());
  const DataFormat format = file.format == DataFormat::automatic
                                ? guess_format(file, extension, fields, lines)
                                : file.format;
  if (format == DataFormat::json) return read_json_records(std::move(lines), std::move(fields));
  if (format == DataFormat::table) {
    const char separator = extension == ".csv" ? ',' : '\t';
    return read_table_records(std::move(lines), std::move(fields), separator);
  }
  if (with_targets) throw UsageError("test data needs targets, so its format cannot be 'lines'");
  return std::make_unique<PlainLines>(std::move(lines));
}

struct InputReader::State {
  std::unique_ptr<RecordReader> records;
};

InputReader::InputReader(const DataFile& file)
    : state_(std::make_unique<State>(open_records(file, false))) {}

InputReader::~InputReader() = default;

std::optional<Input> InputReader::next() {
  std::optional<Record> record = state_->records->next();
  if (!record) return std::nullopt;
  return Input{.line = record->line, .text = std::move(record->input)};
}

bool InputReader::ready() { return state_->records->ready(); }
std::string InputReader::name() const { return state_->records->name(); }
std::vector<std::string> InputReader::warnings() const { return state_->records->warnings(); }

}  // namespace imf
