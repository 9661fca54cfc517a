#include "decode/decoding.hpp"
#include "decode/letter_search.hpp"

namespace imf {
namespace {

class TokenDecoding final : public Decoding {
 public:
  explicit TokenDecoding(const std::vector<AddedToken>& added_tokens) {
    for (const AddedToken& token : added_tokens) added_tokens_.add(token);
  }

  [[nodiscard]] Tokens input_of(const Row& row) const override {
    Tokens tokens = tokenize(row.request.input);
    const Tokens prefix = added_tokens_.encode(row.request.prefix);
    tokens.insert(tokens.begin(), prefix.begin(), prefix.end());
    return tokens;
  }

  [[nodiscard]] std::unique_ptr<Search> start(const Row& row, const Engine& engine,
                                              std::unique_ptr<Sequence> sequence,
                                              DraftTable& drafts) const override {
    const SearchOptions& options = row.caller->options;
    const bool is_guided = !row.request.guide.empty();
    const std::string_view source = is_guided ? row.request.guide : row.request.input;
    std::optional<Drafter> drafter;
    if (options.beam == 1 && options.draft && engine.traits().token_cost && drafts.takes_row())
      drafter.emplace(drafts, source);
    if (is_guided || options.keep_letters) {
      const KeptLetters text(source, is_guided);
      return options.beam > 1
                 ? start_letter_beam(engine, std::move(sequence), text, options.beam)
                 : start_letter_greedy(engine, std::move(sequence), text, std::move(drafter));
    }
    OutputRules rules{
        .cap = row.cap, .valid_utf8 = options.valid_utf8, .loop_guard = options.loop_guard};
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
