#include "text/answer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "unicode/characters.hpp"

namespace imf {
namespace {

void add_span(std::vector<TextSpan>& spans, const TextSpan& span) {
  const bool extends_copy =
      span.source == SpanSource::copy && !spans.empty() && spans.back().source == SpanSource::copy;
  if (extends_copy) {
    spans.back().end = span.end;
  } else if (span.end > span.start || span.source == SpanSource::model) {
    spans.push_back(span);
  }
}

void add_flags(Hypothesis& whole, const Hypothesis& part) {
  whole.truncated |= part.truncated;
  whole.loops |= part.loops;
  whole.guarded |= part.guarded;
}

void settle_score(PieceAnswer& answer) {
  if (answer.scored_tokens > 0)
    answer.score = answer.log_prob / static_cast<double>(answer.scored_tokens);
}

}  // namespace

double Decoded::least_sure(std::size_t start, std::size_t end) const {
  if (end > log_probs.size()) return 0;
  return std::exp(
      std::min(std::ranges::min(std::span(log_probs).subspan(start, end - start)), 0.0F));
}

PieceAnswer PieceAnswer::scored_as(const Decoded& decoded) {
  PieceAnswer answer;
  answer.log_prob = decoded.log_prob;
  answer.score = decoded.score;
  answer.margins = decoded.margins;
  add_flags(answer, decoded);
  answer.scored_tokens = decoded.log_probs.size();
  answer.model_pieces = 1;
  return answer;
}

void PieceAnswer::append(std::string_view text, SpanSource source, double sureness,
                         bool keeps_spans) {
  if (keeps_spans) add_span(spans, {output.size(), output.size() + text.size(), source, sureness});
  output += text;
  confidence = std::min(confidence, sureness);
}

PieceAnswer answer_of(const Decoded& decoded, bool by_words, bool keeps_spans) {
  PieceAnswer answer = PieceAnswer::scored_as(decoded);
  const std::string_view text = decoded.output;
  const std::size_t tokens = decoded.tokens.size();
  // With invalid bytes or special ids, a word cannot be mapped back to its tokens.
  if (!by_words || text.size() != tokens || end_of_run(text, 0, is_white_space) == text.size()) {
    answer.append(text, SpanSource::model, decoded.least_sure(0, tokens + 1), keeps_spans);
    return answer;
  }
  // The choice of a space counts for the word that it ends.
  std::size_t start = end_of_run(text, 0, is_white_space);
  answer.append(text.substr(0, start), SpanSource::copy, 1, keeps_spans);
  for (std::size_t counted = 0; start < text.size(); counted = start) {
    const std::size_t end = end_of_run(text, start, std::not_fn(is_white_space));
    const std::size_t next = end_of_run(text, end, is_white_space);
    answer.append(text.substr(start, end - start), SpanSource::model,
                  decoded.least_sure(counted, next == tokens ? next + 1 : next), keeps_spans);
    answer.append(text.substr(end, next - end), SpanSource::copy, 1, keeps_spans);
    start = next;
  }
  return answer;
}

void Assembly::add(std::string_view text, SpanSource source) {
  best_.append(text, source, 1, keeps_spans_);
  best_.lexicon_words += source == SpanSource::lexicon ? 1 : 0;
}

void Assembly::add(const Ranked& piece) {
  if (piece.size() > 1) add_variants(piece);
  const PieceAnswer& part = piece[0];
  for (TextSpan span : part.spans) {
    span.start += best_.output.size();
    span.end += best_.output.size();
    add_span(best_.spans, span);
  }
  best_.output += part.output;
  best_.log_prob += part.log_prob;
  add_flags(best_, part);
  best_.scored_tokens += part.scored_tokens;
  best_.model_pieces += part.model_pieces;
  best_.lexicon_words += part.lexicon_words;
  best_.confidence = std::min(best_.confidence, part.confidence);
}

// A runner-up differs from the best answer in a few pieces, so only those are kept.
void Assembly::add_variants(const Ranked& piece) {
  std::vector<Variant> bases = variants_;
  bases.emplace(bases.begin());
  for (std::size_t base = 0; base < bases.size(); ++base) {
    for (std::size_t rank = 1; rank < piece.size() && (base + 1) * (rank + 1) <= n_best_; ++rank) {
      Variant& variant = variants_.emplace_back(bases[base]);
      variant.cost += piece[0].score - piece[rank].score;
      variant.swaps.push_back({best_.output.size(), piece[0], piece[rank]});
    }
  }
  std::ranges::stable_sort(variants_, {}, &Variant::cost);
  variants_.resize(std::min(variants_.size(), n_best_ - 1));
}

PieceAnswer Assembly::answer_for(const Variant& variant) const {
  PieceAnswer answer;
  answer.log_prob = best_.log_prob;
  answer.scored_tokens = best_.scored_tokens;
  if (best_.model_pieces > variant.swaps.size()) add_flags(answer, best_);
  std::size_t copied = 0;
  for (const auto& [start, best, other] : variant.swaps) {
    answer.output.append(best_.output, copied, start - copied) += other.output;
    copied = start + best.output.size();
    answer.log_prob = answer.log_prob - best.log_prob + other.log_prob;
    answer.scored_tokens += other.scored_tokens - best.scored_tokens;
    add_flags(answer, other);
  }
  answer.output.append(best_.output, copied);
  settle_score(answer);
  return answer;
}

Ranked Assembly::finish() && {
  settle_score(best_);
  Ranked ranked(1);
  for (const Variant& variant : variants_) ranked.push_back(answer_for(variant));
  ranked[0] = std::move(best_);
  return ranked;
}

}  // namespace imf
