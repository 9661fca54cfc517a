// The public faces of this room.
#include "imf/inputs.hpp"

#include "records/records.hpp"
#include "support/output.hpp"

namespace imf {

struct InputReader::State : Records {
  using Records::Records;
};

InputReader::InputReader(const DataFile& file) : InputReader(file, {}) {}

InputReader::InputReader(const DataFile& file, const ReadOptions& options)
    : state_(std::make_unique<State>(file, false, options)) {}

InputReader::~InputReader() = default;

std::optional<Input> InputReader::next() {
  std::optional<Record> record = state_->next();
  if (!record) return std::nullopt;
  return Input{.line = record->line,
               .text = std::move(record->input),
               .prefix = std::move(record->prefix),
               .continues = record->is_line && record->line > 1};
}

bool InputReader::ready() { return state_->ready(); }
std::string InputReader::name() const { return state_->name(); }
std::vector<std::string> InputReader::warnings() const { return state_->warnings(); }
std::size_t InputReader::warning_count() const { return state_->warnings().size(); }

bool InputReader::writes_back() const { return state_->has_sheet(); }

std::string InputReader::with_answer(std::string_view answer, double confidence) {
  return state_->sheet().fill(answer, confidence);
}

std::string InputReader::rest() { return state_->sheet().rest(); }

struct OutputWriter::State : OutputFile {
  using OutputFile::OutputFile;
};

OutputWriter::OutputWriter(const fs::path& path, const std::vector<fs::path>& inputs) {
  require_no_overwrite({path}, inputs);
  state_ = std::make_unique<State>(path);
}

OutputWriter::~OutputWriter() = default;

void OutputWriter::write(std::string_view bytes) { state_->file().write(bytes); }
void OutputWriter::commit(const Progress& progress) { state_->commit(progress); }

}  // namespace imf
