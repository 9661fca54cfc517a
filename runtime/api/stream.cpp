#include "api/stream.hpp"

#include "api/options.hpp"

namespace imf {
namespace {

SearchOptions search_options(const TranslateOptions& options) {
  const bool is_usual_raw_cap = options.raw && options.max_len == kDefaultMaxLen;
  // With `keep_letters` an output has no cap, but the memory budget needs a length.
  return {.max_len = options.keep_letters ? kAutoMaxLen
                     : is_usual_raw_cap   ? kRawMaxLen
                                          : options.max_len,
          .beam = options.beam,
          .batch_size = options.batch_size,
          .draft = options.draft,
          .keep_letters = options.keep_letters,
          .valid_utf8 = options.valid_utf8 || !options.raw,
          .loop_guard = options.loop_guard,
          .keep_marks = options.keep_marks,
          .stops_loops = !options.raw && !options.loop_guard,
          .is_watched = options.on_token || options.on_margin,
          .keeps_margins = options.on_margin != nullptr};
}

}  // namespace

ScheduledPieces::ScheduledPieces(const Scheduler& scheduler, const TranslateOptions& options)
    : queue_(scheduler, search_options(options)) {}

void ScheduledPieces::spell(std::string_view bytes, std::vector<int>& tokens) const {
  if (tokens.empty()) tokens.reserve(bytes.size());
  for (const unsigned char byte : bytes) tokens.push_back(kFirstByteToken + byte);
}

TranslationStream::State::State(const Scheduler& scheduler, const Profile& profile,
                                const TranslateOptions& options)
    : options(options),
      takes_tags(profile.takes_tags),
      pieces(std::in_place, scheduler, options),
      texts(std::in_place, *pieces, profile, options) {}

TranslationStream::TranslationStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
TranslationStream::TranslationStream(TranslationStream&&) noexcept = default;
TranslationStream::~TranslationStream() = default;

void TranslationStream::add(std::string_view text, const TextContext& context) {
  State& state = *state_;
  if (!state.texts) throw UsageError("the stream has failed; start another");
  if (!context.prefix.empty() && !state.takes_tags)
    throw UsageError("a plane model takes no prefix; leave it out");
  state.texts->add(checked_input(text, context, state.options), context);
  state.pieces->meter->forget_total();
}

std::size_t TranslationStream::size() const { return state_->texts ? state_->texts->size() : 0; }

bool TranslationStream::is_full() const { return size() > 0 && state_->texts->is_full(); }

bool TranslationStream::ready() const { return size() > 0 && state_->texts->ready(); }

TokenCounts TranslationStream::tokens() const {
  return state_->pieces ? state_->pieces->tokens() : state_->tokens_at_failure;
}

std::size_t TranslationStream::bytes_answered() const {
  return state_->texts ? state_->texts->bytes_answered() : 0;
}

Translation TranslationStream::next() {
  State& state = *state_;
  if (size() == 0) throw UsageError("the stream has no text to answer; add one first");
  try {
    std::optional<Meter>& meter = state.pieces->meter;
    if (!std::exchange(state.has_waited, true))
      meter.emplace(state.options.progress, "decoding", size());
    meter->adopt();
    Translation translation = state.texts->next();
    meter->advance(1);
    return translation;
  } catch (...) {
    state.tokens_at_failure = tokens();
    state.texts.reset();
    state.pieces.reset();
    throw;
  }
}

}  // namespace imf
