#include "search/decoding.hpp"
#include "search/letter_search.hpp"

namespace imf {
namespace {

class TokenDecoding final : public Decoding {
 public:
  explicit TokenDecoding(const std::vector<AddedToken>& added_tokens) {
    for (const AddedToken& token : added_tokens) added_tokens_.add(token);
  }

  [[nodiscard]] Tokens input_of(const PieceRequest& piece,
                                const SearchOptions& /*options*/) const override {
    Tokens tokens = tokenize(piece.input);
    const Tokens prefix = added_tokens_.encode(piece.prefix);
    tokens.insert(tokens.begin(), prefix.begin(), prefix.end());
    return tokens;
  }

  [[nodiscard]] std::unique_ptr<Search> start(const PieceRequest& piece,
                                              const SearchOptions& options, const Engine& engine,
                                              std::unique_ptr<Sequence> sequence,
                                              DraftTable& drafts) const override {
    const bool is_guided = !piece.guide.empty();
    const std::string_view source = is_guided ? piece.guide : piece.input;
    std::optional<Drafter> drafter;
    const bool keeps_letters = is_guided || options.keep_letters;
    const bool may_spell = !keeps_letters && engine.traits().waits_for_memory;
    if (options.beam == 1 && options.draft && engine.traits().token_cost &&
        (may_spell || drafts.takes_row()))
      drafter.emplace(drafts, source, may_spell);
    if (keeps_letters) {
      const KeptLetters text(source, is_guided);
      return options.beam > 1
                 ? start_letter_beam(engine, std::move(sequence), text, options.beam)
                 : start_letter_greedy(engine, std::move(sequence), text, std::move(drafter));
    }
    OutputRules rules{.cap = length_cap(options.max_len, piece.prefix.size() + piece.input.size()),
                      .valid_utf8 = options.valid_utf8,
                      .loop_guard = options.loop_guard,
                      .keeps_margins = options.keeps_margins};
    if (options.stops_loops) rules.loops.emplace(source);
    return options.beam > 1 ? start_beam(engine, std::move(sequence), rules, options.beam)
                            : start_greedy(engine, std::move(sequence), rules, std::move(drafter));
  }

 private:
  AddedTokens added_tokens_;
};

}  // namespace

std::shared_ptr<const Decoding> token_decoding(const std::vector<AddedToken>& added_tokens) {
  return std::make_shared<const TokenDecoding>(added_tokens);
}

}  // namespace imf
