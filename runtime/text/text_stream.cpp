#include "text/text_stream.hpp"

#include <algorithm>
#include <utility>

#include "text/windows.hpp"

namespace imf {
namespace {

// These are enough to keep batches full behind a slow piece, and to sort pieces by length.
constexpr std::size_t kPiecesAhead = 1024, kBytesAhead = 1 << 17, kBatchesAhead = 16;
// Copied and cached pieces cost no forward passes, only memory.
constexpr std::size_t kPartsAhead = 32 * kPiecesAhead;

}  // namespace

TextStream::TextStream(PieceDecoder& decoder, const Profile& profile, TranslateOptions options,
                       std::size_t cache_bytes)
    : decoder_(decoder),
      options_(std::move(options)),
      profile_(overridden(profile, options_)),
      splitter_(profile_, options_.lexicon.table()),
      jobs_(decoder, profile_, options_, cache_bytes) {
  const Lexicon::Table* lexicon = options_.lexicon.table();
  if (lexicon != nullptr && (profile_.adds_marks || !profile_.marked_scripts.empty()))
    lexicon->require_only_marks(profile_.adds_marks ? profile_.scripts : profile_.marked_scripts);
}

void TextStream::add(std::string text, const TextContext& context) {
  bytes_ += text.size();
  bytes_added_ += text.size();
  texts_.push_back({std::move(text), context});
  split_ahead();
}

bool TextStream::is_enough(std::size_t count, std::size_t bytes) const {
  return (count >= decoder_.share_of(kPiecesAhead) || bytes >= decoder_.share_of(kBytesAhead)) &&
         count >= kBatchesAhead * options_.batch_size;
}

bool TextStream::is_full() const { return is_enough(size(), bytes_); }

bool TextStream::ready() const {
  return texts_split_ > 0 && std::all_of(parts_.begin(), parts_.begin() + texts_.front().parts,
                                         [&](const Part& part) { return jobs_.is_ready(part); });
}

bool TextStream::has_enough_under_way() const {
  if (parts_.size() >= decoder_.share_of(kPartsAhead)) return true;
  return !parts_.empty() && is_enough(jobs_.pending(), jobs_.pending_bytes());
}

void TextStream::split_ahead() {
  while (texts_split_ < texts_.size() && !has_enough_under_way()) {
    Text& text = texts_[texts_split_];
    std::optional<Piece> piece;
    if (std::exchange(is_splitting_, true)) {
      piece = splitter_.next();
    } else {
      const std::string& own = text.context.prefix;
      splitter_.start(text.source, own.empty() ? options_.prefix : own, text.context.continues);
      piece = splitter_.next();
      if (piece && is_blank(text.source) && piece->text == text.source)
        piece->treatment = profile_.is_raw ? Treatment::line : Treatment::copy;
    }
    if (piece) {
      parts_.push_back(jobs_.start(*piece, splitter_.prefix()));
      ++text.parts;
    } else {
      ++texts_split_;
      is_splitting_ = false;
    }
  }
}

Translation TextStream::next() {
  Text& text = texts_.front();
  Assembly assembly(options_.n_best, options_.spans);
  std::vector<int> tokens;
  Ranked raw_ranked;
  for (split_ahead(); text.parts > 0; split_ahead()) {
    const Ranked* own = join(parts_.front(), assembly, tokens);
    // With n-best outputs a raw text is one piece, whose tokens need not spell those outputs.
    if (profile_.is_raw && options_.n_best > 1 && own != nullptr) raw_ranked = *own;
    count_bytes(parts_.front().piece);
    parts_.pop_front();
    --text.parts;
  }
  Ranked ranked = raw_ranked.empty() ? std::move(assembly).finish() : std::move(raw_ranked);
  if (profile_.is_raw) ranked[0].tokens = std::move(tokens);
  bytes_ -= text.source.size();
  texts_.pop_front();
  --texts_split_;
  ++answered_;
  return translation_of(std::move(ranked));
}

void TextStream::count_bytes(const Piece& piece) {
  // A short word with a long answer could make gigabytes of a small text.
  constexpr std::uint64_t kFreeBytes = 16 << 20, kMostGrowth = 16;
  bytes_answered_ += piece.text.size();
  if (piece.treatment != Treatment::lexicon) return;
  lexicon_bytes_ += piece.text.size() * options_.n_best;
  if (lexicon_bytes_ <= kFreeBytes + kMostGrowth * bytes_added_) return;
  throw UsageError(
      "the answers of `lexicon` pass the limit of 16 MiB more than 16 times the text; shorten "
      "them, or give less text at a time");
}

/// `tokens` are only kept for raw decoding, where they need not spell the output.
const Ranked* TextStream::join(const Part& part, Assembly& assembly, std::vector<int>& tokens) {
  std::size_t reported = 0;
  const auto report = [&](std::string_view output, const Watched* raw) {
    std::vector<int> spelled;
    if (raw == nullptr) decoder_.spell(output, spelled);
    for (const std::vector<int>& all = raw != nullptr ? raw->tokens : spelled;
         reported < all.size(); ++reported) {
      if (options_.on_token) options_.on_token(answered_, all[reported]);
      if (raw != nullptr && reported < raw->margins.size())
        options_.on_margin(answered_, raw->margins[reported]);
    }
  };
  const auto watch = [&](const Watched& begun) {
    report(begun.output, profile_.is_raw ? &begun : nullptr);
  };
  const bool is_watched = options_.on_token || options_.on_margin;
  const Ranked* ranked =
      jobs_.finish(part, assembly, is_watched ? PieceJobs::Watcher(watch) : nullptr);
  if (is_watched) ranked != nullptr ? watch(ranked->front()) : report(part.piece.text, nullptr);
  if (!profile_.is_raw || !options_.tokens) return ranked;
  if (ranked == nullptr) {
    decoder_.spell(part.piece.text, tokens);
  } else {
    tokens.insert(tokens.end(), ranked->front().tokens.begin(), ranked->front().tokens.end());
  }
  return ranked;
}

Translation TextStream::translation_of(Ranked ranked) const {
  Translation translation;
  for (PieceAnswer& answer : ranked) {
    if (!profile_.is_raw && options_.tokens) decoder_.spell(answer.output, answer.tokens);
    if (options_.n_best > 1) translation.n_best.push_back(static_cast<const Hypothesis&>(answer));
  }
  PieceAnswer& best = ranked[0];
  translation.confidence = best.confidence;
  translation.spans = std::move(best.spans);
  translation.model_pieces = best.model_pieces;
  translation.lexicon_words = best.lexicon_words;
  static_cast<Hypothesis&>(translation) = std::move(static_cast<Hypothesis&>(best));
  return translation;
}

}  // namespace imf
