#include "answer_writer.hpp"

#include "terminal.hpp"

namespace imf::cli {

AnswerWriter::AnswerWriter(const std::filesystem::path& out,
                           const std::vector<std::filesystem::path>& inputs, bool is_json,
                           InputReader* sheet)
    : is_json_(is_json), sheet_(sheet) {
  if (!out.empty()) file_.emplace(out, inputs);
}

void AnswerWriter::write(const std::string& input, const Translation& result) {
  if (sheet_ != nullptr) return put(sheet_->with_answer(result.output));
  put(present::answer_line(input, result, is_json_));
}

void AnswerWriter::finish(const Progress& progress) {
  if (sheet_ != nullptr) put(sheet_->rest());
  if (file_) file_->commit(progress);
}

void AnswerWriter::put(const std::string& bytes) { file_ ? file_->write(bytes) : put_bytes(bytes); }

}  // namespace imf::cli
