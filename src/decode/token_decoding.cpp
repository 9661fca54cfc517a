#include "decode/decoding.hpp"
#include "decode/letter_search.hpp"

namespace imf {
namespace {

class TokenDecoding final : public Decoding {
 public:
  [[nodiscard]] std::vector<Window> windows(std::string_view text,
                                            const TranslateOptions& options) const override {
    return split_windows(text, options.window > 0 ? options.window : kMaxInputBytes);
  }

  [[nodiscard]] Tokens input_of(const Row& row) const override { return tokenize(row.text); }

  [[nodiscard]] std::unique_ptr<Search> start(const Row& row, const Engine& engine,
                                              std::unique_ptr<Sequence> sequence,
                                              DraftTable& drafts) const override {
    const SearchOptions& options = row.caller->options;
    const std::string_view source = std::string_view(row.text).substr(options.prefix_bytes);
    const OutputRules rules{
        .cap = row.cap, .valid_utf8 = options.valid_utf8, .loop_guard = options.loop_guard};
    if (options.beam > 1) {
      return options.keep_letters
                 ? start_letter_beam(engine, std::move(sequence), source, options.beam)
                 : start_beam(engine, std::move(sequence), rules, options.beam);
    }
    std::optional<Drafter> drafter;
    if (options.draft && engine.traits().token_cost && drafts.takes_row())
      drafter.emplace(drafts, source);
    return options.keep_letters
               ? start_letter_greedy(engine, std::move(sequence), source, std::move(drafter))
               : start_greedy(engine, std::move(sequence), rules, std::move(drafter));
  }
};

}  // namespace

std::shared_ptr<const Decoding> token_decoding() { return std::make_shared<const TokenDecoding>(); }

}  // namespace imf
