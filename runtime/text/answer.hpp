// The answers to a text's pieces, and their joining.
#pragma once

#include <string_view>
#include <vector>

#include "imf/model.hpp"

namespace imf {

/// A hypothesis, with the extra data that a caller's callbacks may be given.
struct Watched : Hypothesis {
  std::vector<float> margins{};  ///< Each token's margin, if margins were asked for.
};

/// A hypothesis as a search gives it.
struct Decoded : Watched {
  /// The log-probability of each token, and then of the end token, which a cut output lacks.
  std::vector<float> log_probs{};

  /// The least probability among these tokens, of which the last may be the end.
  [[nodiscard]] double least_sure(std::size_t start, std::size_t end) const;
};

/// The answer to one piece, or to several joined pieces.
struct PieceAnswer : Watched {
  std::size_t scored_tokens = 0;  ///< The tokens that `log_prob` sums over.
  std::size_t model_pieces = 0, lexicon_words = 0;
  double confidence = 1;
  std::vector<TextSpan> spans{};

  /// Takes a search's scores and flags, and none of its text.
  static PieceAnswer scored_as(const Decoded& decoded);
  /// Appends a span's text, and with `keeps_spans` the span.
  void append(std::string_view text, SpanSource source, double sureness, bool keeps_spans);
};

/// Best first.
using Ranked = std::vector<PieceAnswer>;

/// A model's whole output as one span, or with `by_words` a span for each word.
PieceAnswer answer_of(const Decoded& decoded, bool by_words, bool keeps_spans);

/// Joins pieces into the best answers for the whole.
class Assembly {
 public:
  Assembly(std::size_t n_best, bool keeps_spans) : n_best_(n_best), keeps_spans_(keeps_spans) {}

  /// Adds text that was copied or came from the lexicon.
  void add(std::string_view text, SpanSource source);
  void add(const Ranked& piece);
  [[nodiscard]] Ranked finish() &&;

 private:
  /// Another answer for the piece that starts at this offset of the best output.
  struct Swap {
    std::size_t start = 0;
    PieceAnswer best, other;
  };
  struct Variant {
    double cost = 0;  ///< What its swaps lose in `score`.
    std::vector<Swap> swaps{};
  };

  void add_variants(const Ranked& piece);
  [[nodiscard]] PieceAnswer answer_for(const Variant& variant) const;

  std::size_t n_best_;
  bool keeps_spans_;
  PieceAnswer best_;
  std::vector<Variant> variants_;  ///< The runners-up, best first.
};

}  // namespace imf
