#include "present/runner.hpp"

#include <fmt/format.h>

#include <utility>

#include "present/present.hpp"

namespace imf::present {

void check_answer_form(const ReadOptions& read, const TranslateOptions& decoding, bool is_json) {
  if (read.append_column && (is_json || decoding.n_best > 1))
    throw UsageError("`append_column` adds one answer to each row; leave out `json` and `n_best`");
}

Runner::Runner(TranslationStream stream, Output output)
    : stream_(std::move(stream)), output_(std::move(output)) {}

void Runner::add(std::string text, const std::string& source, std::size_t line) {
  try {
    stream_.add(text);
  } catch (const InputError& error) {
    throw InputError(source,
                     line > 0 ? fmt::format("line {}: {}", line, error.what()) : error.what());
  }
  waiting_.push_back(
      {std::move(text), line > 0 ? fmt::format("{}: line {}", source, line) : source});
  while (stream_.is_full()) answer();
}

void Runner::answer() {
  is_answering_ = true;
  const Translation best = stream_.next();
  const auto& [text, place] = waiting_.front();
  output_.write(output_.sheet != nullptr ? output_.sheet->with_answer(best.output)
                                         : answer_line(text, best, output_.is_json));
  ++tally_.rows;
  tally_.truncated += best.truncated ? 1 : 0;
  tally_.loops += best.loops ? 1 : 0;
  tally_.guarded += best.guarded ? 1 : 0;
  if (best.truncated && output_.on_cut) output_.on_cut(place, best.loops, tally_.truncated);
  waiting_.pop_front();
  if (output_.flush && !stream_.ready()) output_.flush();
  is_answering_ = false;
}

void Runner::drain() {
  while (has_work() && !is_answering_) answer();
}

void Runner::finish() {
  drain();
  if (output_.sheet != nullptr) output_.write(output_.sheet->rest());
}

}  // namespace imf::present
