// The public interface to the readers in this folder.
#include "imf/inputs.hpp"

#include "records/records.hpp"

namespace imf {

struct InputReader::State : Records {
  using Records::Records;
};

InputReader::InputReader(const DataFile& file, const ReadOptions& options)
    : state_(std::make_unique<State>(file, Fields(file.input_column), options)) {}

InputReader::~InputReader() = default;

std::optional<Input> InputReader::next() {
  std::optional<Record> record = state_->next();
  if (!record) return std::nullopt;
  return Input{.line = record->line,
               .text = std::move(record->input),
               .prefix = std::move(record->prefix),
               .continues = record->format == DataFormat::lines && record->line > 1};
}

bool InputReader::ready() { return state_->ready(); }
std::string InputReader::name() const { return state_->name(); }

std::vector<std::string> InputReader::warnings() const {
  std::vector<std::string> warnings = state_->empty_files();
  for (std::string& warning : warnings)
    warning += ": holds no rows; check that it is the right file";
  return warnings;
}

bool InputReader::writes_back() const { return state_->has_sheet(); }

std::string InputReader::with_answer(std::string_view answer, double confidence) {
  return state_->sheet().fill(answer, confidence);
}

std::string InputReader::rest() { return state_->sheet().rest(); }

}  // namespace imf
