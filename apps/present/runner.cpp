#include "present/runner.hpp"

#include <fmt/format.h>

#include <locale>
#include <utility>

#include "front_end/output.hpp"
#include "present/present.hpp"

namespace imf::present {

char settle_answer_form(ReadOptions& read, TranslateOptions& decoding, bool is_json,
                        const std::filesystem::path& out) {
  const bool is_plain = !is_json && decoding.n_best == 1;
  if (read.append_column && !is_plain)
    throw UsageError("`append_column` adds one answer to each row; leave out `json` and `n_best`");
  std::string extension = out.extension();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  if (!is_json && !read.append_column && (extension == ".jsonl" || extension == ".json"))
    throw UsageError(out, "would hold lines that are not JSON; give `json=true`, or name it .txt");
  if (!is_plain && extension == ".csv")
    throw UsageError(
        out,
        "a .csv holds one answer in each row; with `json` or `n_best`, name it .jsonl or .txt");
  const bool is_table = is_plain && (extension == ".csv" || extension == ".tsv");
  read.rewrites_lines = !out.empty() && is_plain && !is_table;
  decoding.tokens = decoding.spans = is_json;
  return !is_table ? '\0' : extension == ".csv" ? ',' : '\t';
}

void Tally::add(const Translation& best) {
  ++rows;
  truncated += best.truncated ? 1 : 0;
  (best.truncated ? loops : cut_back) += best.loops ? 1 : 0;
  guarded += best.guarded ? 1 : 0;
  model_pieces += best.model_pieces;
  lexicon_words += best.lexicon_words;
}

std::vector<std::string> Tally::wrong_model_warning(const Model& model) const {
  if (!has_text || model_pieces + lexicon_words > 0) return {};
  return {fmt::format(
      "the input has no word for {} to answer, so all of it was copied; check that this is the "
      "right model",
      model.id())};
}

Runner::Runner(TranslationStream stream, Output output)
    : stream_(std::move(stream)), output_(std::move(output)) {
  if (output_.reader != nullptr && !output_.reader->writes_back()) output_.reader = nullptr;
}

void Runner::add(Input input, const std::string& source) {
  try {
    stream_.add(input.text, {std::move(input.prefix), input.continues});
  } catch (const InputError& error) {
    throw InputError(source, input.line > 0 ? fmt::format("line {}: {}", input.line, error.what())
                                            : error.what());
  }
  tally_.has_text |= input.text.find_first_not_of(" \t\r\n") != std::string::npos;
  waiting_.push_back({std::move(input.text), source, input.line});
  while (stream_.is_full()) answer();
}

void Runner::answer() {
  is_answering_ = true;
  const Translation best = stream_.next();
  const auto& [text, source, line] = waiting_.front();
  if (output_.reader != nullptr) {
    output_.write(output_.reader->with_answer(best.output, best.confidence));
  } else if (output_.separator != 0) {
    // A blank line would not be read as a row, so a blank answer is quoted.
    const bool is_blank = best.output.find_first_not_of(' ') == std::string::npos;
    output_.write(is_blank ? '"' + best.output + "\"\n"
                           : as_cell(best.output, output_.separator) + "\n");
  } else {
    output_.write(answer_line(text, best, output_.is_json));
  }
  tally_.add(best);
  if ((best.truncated || best.loops) && output_.on_cut)
    output_.on_cut(line > 0 ? fmt::format("{}: line {}", source, line) : source, best, tally_);
  waiting_.pop_front();
  if (output_.flush && !stream_.ready()) output_.flush();
  is_answering_ = false;
}

void Runner::drain() {
  while (has_work() && !is_answering_) answer();
}

void Runner::finish() {
  drain();
  if (output_.reader != nullptr) output_.write(output_.reader->rest());
}

}  // namespace imf::present
