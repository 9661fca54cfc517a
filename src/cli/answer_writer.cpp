#include "answer_writer.hpp"

#include "json.hpp"

namespace imf {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Hypothesis, tokens, output, score, log_prob,
                                                  truncated)
}

namespace imf::cli {
namespace {

/// Spells out what would break the rule of one line per input.
std::string on_one_line(const std::string& text, bool has_tabs) {
  std::string line;
  for (const char c : text) {
    line += c == '\n'               ? "\\n"
            : c == '\r'             ? "\\r"
            : c == '\t' && has_tabs ? "\\t"
                                    : std::string(1, c);
  }
  return line;
}

std::string as_json(const std::string& input, const Translation& result) {
  Json row{{"input", input}};
  row.update(Json(result));
  if (!result.n_best.empty()) row["n_best"] = result.n_best;
  return json_line(row);
}

std::string as_text(const Translation& result) {
  if (result.n_best.empty()) return on_one_line(result.output, false);
  std::vector<std::string> cells;
  cells.reserve(result.n_best.size());
  for (const Hypothesis& hypothesis : result.n_best) {
    cells.push_back(
        fmt::format("{}\t{:.4f}", on_one_line(hypothesis.output, true), hypothesis.log_prob));
  }
  return fmt::to_string(fmt::join(cells, "\t"));
}

}  // namespace

AnswerWriter::AnswerWriter(const std::filesystem::path& out,
                           const std::vector<std::filesystem::path>& inputs, bool is_json,
                           InputReader* sheet)
    : is_json_(is_json), sheet_(sheet) {
  if (!out.empty()) file_.emplace(out, inputs);
}

void AnswerWriter::write(const std::string& input, const Translation& result) {
  if (sheet_ != nullptr) return put(sheet_->with_answer(result.output));
  put((is_json_ ? as_json(input, result) : as_text(result)) + "\n");
}

void AnswerWriter::finish(const Progress& progress) {
  if (sheet_ != nullptr) put(sheet_->rest());
  if (file_) file_->commit(progress);
}

void AnswerWriter::put(const std::string& bytes) { file_ ? file_->write(bytes) : put_bytes(bytes); }

}  // namespace imf::cli
