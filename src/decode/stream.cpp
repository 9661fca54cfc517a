#include "decode/stream.hpp"

#include <algorithm>

#include "decode/options.hpp"
#include "decode/windows.hpp"

namespace imf {
namespace {

void append(Hypothesis& whole, const Hypothesis& part) {
  whole.output += part.output;
  whole.tokens.insert(whole.tokens.end(), part.tokens.begin(), part.tokens.end());
  whole.log_prob += part.log_prob;
  whole.truncated |= part.truncated;
  whole.loops |= part.loops;
  whole.guarded |= part.guarded;
}

Hypothesis verbatim(std::string_view text) {
  Hypothesis copy{.output = std::string(text), .tokens = tokenize(text)};
  copy.tokens.pop_back();
  return copy;
}

}  // namespace

TranslationStream::State::State(const Scheduler& scheduler, const TranslateOptions& options)
    : options(options),
      decoding(scheduler.decoding()),
      queue(std::in_place, scheduler,
            // With its letters kept an output has no cap, but the memory budget needs a length.
            SearchOptions{.max_len = options.keep_letters ? kAutoMaxLen : options.max_len,
                          .beam = options.beam,
                          .batch_size = options.batch_size,
                          .draft = options.draft,
                          .prefix_bytes = options.prefix.size(),
                          .keep_letters = options.keep_letters,
                          .valid_utf8 = options.valid_utf8,
                          .loop_guard = options.loop_guard,
                          .keep_marks = options.keep_marks}) {}

Translation TranslationStream::State::join(const Text& text) {
  Translation translation;
  std::size_t scored_tokens = 0;
  for (const Piece& piece : text.pieces) {
    if (piece.has_row) {
      std::vector<Hypothesis> ranked = queue->take(*meter);
      append(translation, ranked[0]);
      scored_tokens += ranked[0].tokens.size() + (ranked[0].truncated || ranked[0].guarded ? 0 : 1);
      ranked.resize(std::min<std::size_t>(ranked.size(), options.n_best));
      if (options.n_best > 1) translation.n_best = std::move(ranked);
    }
    append(translation, verbatim(piece.separator));
  }
  if (scored_tokens > 0)
    translation.score = translation.log_prob / static_cast<double>(scored_tokens);
  if (options.n_best > 1 && text.rows == 0)
    translation.n_best = {static_cast<const Hypothesis&>(translation)};
  return translation;
}

TranslationStream::TranslationStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
TranslationStream::TranslationStream(TranslationStream&&) noexcept = default;
TranslationStream::~TranslationStream() = default;

void TranslationStream::add(std::string_view text) {
  State& state = *state_;
  if (!state.queue) throw UsageError("the stream has failed; start another");
  const TranslateOptions& options = state.options;
  const std::string input = checked_input(text, options);
  State::Text& added = state.texts.emplace_back();
  for (const Window& window : state.decoding->windows(input, options)) {
    const bool is_copied = window.text.empty() || (options.copy_blank && is_blank(window.text));
    added.pieces.push_back(
        {!is_copied, std::string(is_copied ? window.text : "") += window.separator});
    if (is_copied) continue;
    state.queue->add(options.prefix + std::string(window.text));
    ++added.rows;
  }
  state.bytes += added.bytes = text.size();
  state.rows_added += added.rows;
  if (state.meter) state.meter->forget_total();
}

std::size_t TranslationStream::size() const { return state_->texts.size(); }

bool TranslationStream::is_full() const {
  // Enough to keep passes full behind a slow row, and to sort rows into even batches.
  constexpr std::size_t kTextsAhead = 1024, kBytesAhead = 1 << 17, kBatchesAhead = 16;
  return (size() >= kTextsAhead || state_->bytes >= kBytesAhead) &&
         size() >= kBatchesAhead * state_->options.batch_size;
}

bool TranslationStream::ready() const {
  return size() > 0 && state_->queue->has_finished(state_->texts.front().rows);
}

Translation TranslationStream::next() {
  State& state = *state_;
  if (state.texts.empty()) throw UsageError("the stream has no text to answer; add one first");
  try {
    if (!state.meter) state.meter.emplace(state.options.progress, "decoding", state.rows_added);
    state.meter->adopt();
    Translation translation = state.join(state.texts.front());
    state.bytes -= state.texts.front().bytes;
    state.texts.pop_front();
    return translation;
  } catch (...) {
    state.queue.reset();
    state.texts.clear();
    throw;
  }
}

}  // namespace imf
