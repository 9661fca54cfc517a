#include "decode/plane_decoding.hpp"

#include <algorithm>
#include <array>

#include "decode/logits.hpp"
#include "support/errors.hpp"

namespace imf {

class PlaneDecoding::PlaneSearch final : public Search {
 public:
  PlaneSearch(const PlaneDecoding& rules, const Engine& engine, std::unique_ptr<Sequence> sequence,
              std::string_view text, bool keep_marks)
      : classes_(rules.classes_),
        engine_(engine),
        sequence_(std::move(sequence)),
        characters_(rules.marks_.split(text, keep_marks)),
        passes_left_(rules.passes_) {
    for (const auto& [base, marks] : characters_) {
      pins_.insert(pins_.end(), base.size(), rules.marks_.class_of(marks).value_or(mask()));
      has_no_vote_.insert(has_no_vote_.end(), base.size(), marks.empty() ? 0 : 1);
      if (base.size() == 2) has_no_vote_.back() = 1;  // It agrees with the first, or loses the tie.
    }
    planes_ = pins_;
  }

  void add_feeds(std::vector<Feed>& feeds, double /*load*/) const override {
    feeds.push_back({sequence_.get(), planes_});
    if (passes_left_ == 1) feeds.back().is_unread = has_no_vote_;
  }

  void advance(std::span<const Feed> /*feeds*/, std::span<const Logits> logits) override {
    const Logits& own = logits[0];
    require_class_count(classes_, own.vocab_size, engine_.traits().name);
    if (!std::ranges::all_of(own.values, [](float logit) { return std::isfinite(logit); }))
      refuse(engine_.traits().name, "gave NaN or infinite logits; re-export the model");
    for (std::size_t at = 0; at < planes_.size(); ++at)
      planes_[at] = pins_[at] == mask() ? best_token(own[at]) : pins_[at];
    if (--passes_left_ == 0) write_output(own);
  }

  [[nodiscard]] std::size_t width() const override { return passes_left_ > 0 ? 1 : 0; }
  std::vector<Hypothesis> take_results() override { return {std::move(result_)}; }
  [[nodiscard]] bool has_tied_vote() const { return has_tied_vote_; }

 private:
  [[nodiscard]] int mask() const { return static_cast<int>(classes_.size()); }

  /// A tie goes to the first byte, as in the TypeScript and Ruby runtimes.
  int commonest(std::span<const int> votes) {
    const auto count = [&](int vote) { return std::ranges::count(votes, vote); };
    const int winner = std::ranges::max(votes, {}, count);
    has_tied_vote_ |= std::ranges::any_of(
        votes, [&](int vote) { return vote != winner && count(vote) == count(winner); });
    return winner;
  }

  void write_output(const Logits& logits) {
    for (std::size_t first = 0; const auto& [base, marks] : characters_) {
      (result_.output += base) += marks;
      if (marks.empty()) {
        const int chosen = commonest(std::span(planes_).subspan(first, base.size()));
        result_.output += classes_[chosen];
        result_.log_prob += logits[first][chosen] - log_sum_exp(logits[first]);
      }
      first += base.size();
    }
    result_.tokens = tokenize(result_.output);
    result_.score = result_.log_prob / static_cast<double>(result_.tokens.size());
    result_.tokens.pop_back();
  }

  const Classes& classes_;
  const Engine& engine_;
  std::unique_ptr<Sequence> sequence_;
  std::vector<MarkedCharacter> characters_;
  Tokens pins_, planes_;                   // For each byte.
  std::vector<std::uint8_t> has_no_vote_;  // The same.
  int passes_left_;
  Hypothesis result_;
  bool has_tied_vote_ = false;
};

PlaneDecoding::PlaneDecoding(Classes classes, int passes)
    : classes_(std::move(classes)), passes_(passes), marks_(classes_) {}

// The bare text is what is cut, so that kept marks do not move the cuts.
std::vector<Window> PlaneDecoding::windows(std::string_view text,
                                           const TranslateOptions& options) const {
  if (!options.keep_marks) return split_windows(text, options.window, Cuts::at_words);
  const std::vector<MarkedCharacter> characters = marks_.split(text, true);
  auto next = characters.begin();
  const auto take = [&](std::size_t bare_bytes) {
    const std::string_view rest = text;
    for (; next != characters.end() && next->base.size() <= bare_bytes; ++next) {
      bare_bytes -= next->base.size();
      text.remove_prefix(next->base.size() + next->marks.size());
    }
    return rest.substr(0, rest.size() - text.size());
  };
  std::vector<Window> windows{{.text = {}, .separator = take(0)}};  // Marks on nothing.
  const std::string bare = bare_text(characters);
  for (const Window& window : split_windows(bare, options.window, Cuts::at_words))
    windows.push_back(
        {.text = take(window.text.size()), .separator = take(window.separator.size())});
  return windows;
}

Tokens PlaneDecoding::input_of(const Row& row) const {
  return tokenize(bare_text(marks_.split(row.text, row.caller->options.keep_marks)));
}

std::unique_ptr<Search> PlaneDecoding::start(const Row& row, const Engine& engine,
                                             std::unique_ptr<Sequence> sequence,
                                             DraftTable& /*drafts*/) const {
  return std::make_unique<PlaneSearch>(*this, engine, std::move(sequence), row.text,
                                       row.caller->options.keep_marks);
}

std::vector<PlaneTrace> PlaneDecoding::trace(const Engine& engine,
                                             std::span<const std::string> texts, std::size_t window,
                                             Meter& meter) const {
  struct Piece {
    PlaneTrace& trace;
    std::unique_ptr<PlaneSearch> search;  // Null for an empty window.
    std::string_view separator;
  };
  std::vector<PlaneTrace> traces(texts.size(), {.output = {}, .logits = {{}, classes_.size()}});
  std::vector<Piece> pieces;
  std::vector<Piece*> running;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (const auto& [text, separator] : windows(texts[i], {.window = window})) {
      pieces.push_back({traces[i], nullptr, separator});
      if (text.empty()) continue;
      Sequences encoded = engine.encode(std::array{tokenize(text)}, meter);
      pieces.back().search =
          std::make_unique<PlaneSearch>(*this, engine, std::move(encoded[0]), text, false);
      traces[i].positions += text.size();
    }
  }
  for (Piece& piece : pieces) {
    if (piece.search) running.push_back(&piece);
  }
  for (int pass = 0; pass < passes_; ++pass) {
    std::vector<Feed> feeds;
    for (const Piece* piece : running) piece->search->add_feeds(feeds, 0);
    for (Feed& feed : feeds) feed.is_unread = {};
    const std::vector<Logits> logits = engine.decode(feeds, meter);
    for (std::size_t i = 0; i < running.size(); ++i) {
      running[i]->search->advance({&feeds[i], 1}, {&logits[i], 1});
      std::ranges::copy(logits[i].values, std::back_inserter(running[i]->trace.logits.values));
    }
  }
  for (auto& [trace, search, separator] : pieces) {
    if (search) trace.output += search->take_results()[0].output;
    trace.has_tied_vote |= search && search->has_tied_vote();
    trace.output += separator;
  }
  return traces;
}

}  // namespace imf
