#include "engine/classifier.hpp"

#include <algorithm>

namespace imf {
namespace {

// Beyond this, matmuls get no faster, and only the activations grow.
constexpr std::size_t kMostBytesInPass = 2048;

struct HeldText final : Sequence {
  Tokens ids;

  [[nodiscard]] std::size_t length() const override { return 0; }
  [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
    return std::make_unique<HeldText>(*this);
  }
  void rewind(std::size_t /*length*/) override {}
};

}  // namespace

std::size_t Classifier::batch_limit(std::size_t source_length,
                                    std::size_t /*output_length*/) const {
  return traits().can_batch ? std::max<std::size_t>(kMostBytesInPass / source_length, 1) : 1;
}

Sequences Classifier::encode(std::span<const Tokens> rows, Meter& /*meter*/) const {
  Sequences sequences;
  for (const Tokens& row : rows) {
    auto text = std::make_unique<HeldText>();
    text->ids.assign(row.begin(), row.end() - 1);  // A classifier takes no end token.
    sequences.push_back(std::move(text));
  }
  return sequences;
}

std::vector<Logits> Classifier::decode(std::span<const Feed> feeds, Meter& meter) const {
  std::vector<Logits> logits;
  for (auto feed = feeds.begin(); feed != feeds.end();) {
    std::vector<PlaneRow> rows;
    for (std::size_t bytes = 0; feed != feeds.end(); ++feed) {
      bytes += feed->tokens.size();
      if (!rows.empty() && bytes > kMostBytesInPass) break;
      rows.push_back(
          {static_cast<const HeldText*>(feed->sequence)->ids, feed->tokens, feed->is_unread});
    }
    std::ranges::move(classify(rows, meter), std::back_inserter(logits));
  }
  return logits;
}

}  // namespace imf
