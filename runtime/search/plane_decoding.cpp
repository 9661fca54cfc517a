#include "search/plane_decoding.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "search/logits.hpp"
#include "text/diacritics.hpp"
#include "text/windows.hpp"
#include "unicode/utf8.hpp"

namespace imf {

namespace {

std::string_view marked_text(const PieceRequest& piece) {
  return piece.guide.empty() ? piece.input : piece.guide;
}

MarksOff marks_off(const PieceRequest& piece, const SearchOptions& options) {
  if (!piece.guide.empty()) return MarksOff::diacritics;
  return options.keep_marks ? MarksOff::all : MarksOff::none;
}

}  // namespace

class PlaneDecoding::PlaneSearch final : public Search {
 public:
  PlaneSearch(const PlaneDecoding& rules, const Engine& engine, std::unique_ptr<Sequence> sequence,
              std::string_view text, MarksOff which)
      : classes_(rules.classes_),
        engine_(engine),
        sequence_(std::move(sequence)),
        characters_(rules.marks_.split(text, which)),
        passes_left_(rules.passes_) {
    for (auto& [base, marks] : characters_) {
      // A letter with only a shadda gets the best of the classes that have one.
      if (which == MarksOff::diacritics && !marks.empty() &&
          std::ranges::all_of(code_points(marks), is_consonant_mark)) {
        if (const std::vector<int> ids = rules.marks_.classes_with(marks); !ids.empty()) {
          for (std::size_t at = 0; at < base.size(); ++at) choices_[pins_.size() + at] = ids;
          marks = {};
        }
      }
      pins_.insert(pins_.end(), base.size(), rules.marks_.class_of(marks).value_or(mask()));
      has_no_vote_.insert(has_no_vote_.end(), base.size(), marks.empty() ? 0 : 1);
      // The second of two bytes needs no vote: it agrees with the first, or loses the tie.
      if (base.size() == 2) has_no_vote_.back() = 1;
    }
    if (pins_.empty()) {  // The text has only marks, so the engine got a space.
      pins_ = {mask()};
      has_no_vote_ = {1};
    }
    planes_ = pins_;
  }

  void add_feeds(std::vector<Feed>& feeds, double /*load*/) override {
    feeds.push_back({sequence_.get(), planes_});
    if (passes_left_ == 1) feeds.back().is_unread = has_no_vote_;
  }

  void advance(std::span<const Feed> /*feeds*/, std::span<const Logits> logits) override {
    const Logits& own = logits[0];
    require_class_count(classes_, own.vocab_size, engine_.traits().name);
    if (!std::ranges::all_of(own.values, [](float logit) { return std::isfinite(logit); }))
      refuse(engine_.traits().name, "gave NaN or infinite logits; re-export the model");
    for (std::size_t at = 0; at < planes_.size(); ++at)
      planes_[at] = pins_[at] == mask() ? best_class(at, own[at]) : pins_[at];
    if (--passes_left_ == 0) write_output(own);
  }

  [[nodiscard]] std::size_t width() const override { return passes_left_ > 0 ? 1 : 0; }
  std::vector<Decoded> take_results() override { return {std::move(result_)}; }
  [[nodiscard]] bool has_tied_vote() const { return has_tied_vote_; }

 private:
  [[nodiscard]] int mask() const { return static_cast<int>(classes_.size()); }

  [[nodiscard]] int best_class(std::size_t at, std::span<const float> logits) const {
    const auto found = choices_.find(at);
    if (found == choices_.end()) return best_token(logits);
    return std::ranges::max(found->second, {}, [&](int id) { return logits[id]; });
  }

  /// The log-probability of a class, among the classes that the byte may have.
  [[nodiscard]] double log_prob_of(int chosen, std::size_t at,
                                   std::span<const float> logits) const {
    const auto found = choices_.find(at);
    if (found == choices_.end()) return logits[chosen] - log_sum_exp(logits);
    std::vector<float> allowed;
    for (const int id : found->second) allowed.push_back(logits[id]);
    return logits[chosen] - log_sum_exp(allowed);
  }

  /// A tie goes to the first byte, as in the TypeScript and Ruby runtimes.
  int commonest(std::span<const int> votes) {
    const auto count = [&](int vote) { return std::ranges::count(votes, vote); };
    const int winner = std::ranges::max(votes, {}, count);
    has_tied_vote_ |= std::ranges::any_of(
        votes, [&](int vote) { return vote != winner && count(vote) == count(winner); });
    return winner;
  }

  /// A class's log-probability goes to its own bytes and to the next character's first byte, as if
  /// the class were written token by token.
  void write_output(const Logits& logits) {
    float last = 0;
    for (std::size_t first = 0; const auto& [base, marks] : characters_) {
      result_.log_probs.resize((result_.output += base).size(), std::exchange(last, 0));
      result_.output += marks;
      if (marks.empty()) {
        const int chosen = commonest(std::span(planes_).subspan(first, base.size()));
        const double log_prob = log_prob_of(chosen, first, logits[first]);
        result_.output += classes_[chosen];
        result_.log_prob += log_prob;
        last = static_cast<float>(log_prob);
      }
      result_.log_probs.resize(result_.output.size(), last);
      first += base.size();
    }
    result_.log_probs.push_back(last);
    result_.tokens = tokenize(result_.output);
    result_.score = result_.log_prob / static_cast<double>(result_.tokens.size());
    result_.tokens.pop_back();
  }

  const Classes& classes_;
  const Engine& engine_;
  std::unique_ptr<Sequence> sequence_;
  std::vector<MarkedCharacter> characters_;
  Tokens pins_, planes_;                   // For each byte.
  std::vector<std::uint8_t> has_no_vote_;  // For each byte.
  // The allowed classes, for the bytes that are limited to some.
  std::map<std::size_t, std::vector<int>> choices_;
  int passes_left_;
  Decoded result_;
  bool has_tied_vote_ = false;
};

PlaneDecoding::PlaneDecoding(Classes classes, int passes)
    : classes_(std::move(classes)), passes_(passes), marks_(classes_) {}

Tokens PlaneDecoding::input_of(const PieceRequest& piece, const SearchOptions& options) const {
  const std::string bare = bare_text(marks_.split(marked_text(piece), marks_off(piece, options)));
  return tokenize(bare.empty() ? " " : bare);
}

std::unique_ptr<Search> PlaneDecoding::start(const PieceRequest& piece,
                                             const SearchOptions& options, const Engine& engine,
                                             std::unique_ptr<Sequence> sequence,
                                             DraftTable& /*drafts*/) const {
  return std::make_unique<PlaneSearch>(*this, engine, std::move(sequence), marked_text(piece),
                                       marks_off(piece, options));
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
    for (const auto& [text, separator] : split_windows(texts[i], window, Cuts::at_words)) {
      pieces.push_back({traces[i], nullptr, separator});
      if (text.empty()) continue;
      Sequences encoded = engine.encode(std::array{tokenize(text)}, meter);
      pieces.back().search =
          std::make_unique<PlaneSearch>(*this, engine, std::move(encoded[0]), text, MarksOff::none);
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
