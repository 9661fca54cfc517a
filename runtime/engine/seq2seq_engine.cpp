#include "engine/seq2seq_engine.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engine/runner.hpp"

namespace imf::native {
namespace {

struct Source {
  Cache cache;
  std::size_t length = 0;
};

struct NativeSequence final : Sequence {
  NativeSequence(std::shared_ptr<const Source> source, Cache cache)
      : source(std::move(source)), cache(std::move(cache)) {}

  [[nodiscard]] std::size_t length() const override { return fed; }
  [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
    return std::make_unique<NativeSequence>(*this);
  }
  void rewind(std::size_t length) override { fed = length; }

  std::shared_ptr<const Source> source;
  Cache cache;
  std::size_t fed = 0;
};

/// A decoder step waits for its weights to come from memory, so a few more tokens are nearly free.
EngineTraits traits_of(std::string name, const Weights& weights, const Kernels& kernels) {
  constexpr double kCacheBytes = 8 << 20, kCachedBytesPerCycle = 24, kBytesPerCycle = 6;
  double bytes = 0, cycles = 0;
  for (const LayerWeights& layer : weights.decoder.layers) {
    const FeedForwardWeights& dense = layer.feed_forward;
    for (const Matrix* matrix : {&layer.self.qkv, &layer.self.o, &layer.cross->q, &layer.cross->o,
                                 &dense.activated, dense.up ? &*dense.up : nullptr, &dense.down}) {
      if (matrix == nullptr) continue;
      bytes += static_cast<double>(matrix->panels() * matrix->panel_bytes());
      cycles += static_cast<double>(matrix->inputs * matrix->outputs) /
                (matrix->scales.empty() ? kernels.float_rate : kernels.integer_rate);
    }
  }
  const bool is_cached = bytes < kCacheBytes;
  return {.name = std::move(name),
          .instruction_set = std::string(kernels.name),
          .token_cost = cycles * (is_cached ? kCachedBytesPerCycle : kBytesPerCycle) / bytes,
          .waits_for_memory = !is_cached,
          .weight_bytes = weights.bytes()};
}

class Seq2seqEngine final : public Engine {
 public:
  Seq2seqEngine(std::string name, Weights weights, const Kernels& kernels, int threads)
      : runner_(std::move(weights), kernels, threads),
        traits_(traits_of(std::move(name), runner_.weights(), kernels)) {
    traits_.cache_bytes_per_token = decoder_cache().page_bytes() / kPagePositions;
  }

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }

  [[nodiscard]] std::size_t batch_limit(std::size_t source_length,
                                        std::size_t output_length) const override {
    const std::size_t pages =
        divide_up(config().prefix_ids.size() + source_length, kPagePositions) +
        divide_up(output_length, kPagePositions);
    return sequences_in_budget(pages * decoder_cache().page_bytes() / sizeof(float));
  }

  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& meter) const override try {
    Tokens tokens;
    std::vector<Cache> scratch(rows.size(), encoder_cache(config()));
    std::vector<Span> spans, sources;
    Sequences sequences;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t first = tokens.size();
      tokens.insert(tokens.end(), config().prefix_ids.begin(), config().prefix_ids.end());
      tokens.insert(tokens.end(), rows[i].begin(), rows[i].end() - (config().input_eos ? 0 : 1));
      const std::size_t length = tokens.size() - first;
      const auto source = std::make_shared<Source>(decoder_cache(), length);
      source->cache.open(0, length);
      scratch[i].open(0, length);
      spans.push_back({first, length, 0, &scratch[i], length});
      sources.push_back({first, length, 0, &source->cache, length});
      sequences.push_back(std::make_unique<NativeSequence>(source, decoder_cache()));
    }
    with_pass(tokens, meter,
              [&](Pass& pass) { pass.project_source(pass.encode(tokens, spans), sources); });
    return sequences;
  } catch (const std::bad_alloc&) {
    fail_for_memory(traits_.name);
  }

  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds, Meter& meter) const override
      try {
    Tokens tokens;
    std::vector<Span> own, sources;
    for (const Feed& feed : feeds) {
      auto& sequence = static_cast<NativeSequence&>(*feed.sequence);
      const std::size_t first = tokens.size(), count = feed.tokens.size();
      tokens.insert(tokens.end(), feed.tokens.begin(), feed.tokens.end());
      if (sequence.fed == 0 && tokens[first] == kPadToken) tokens[first] = config().start_token;
      sequence.cache.open(sequence.fed, sequence.fed + count);
      own.push_back({first, count, sequence.fed, &sequence.cache, sequence.fed + count});
      sources.push_back({first, count, 0, &sequence.source->cache, sequence.source->length});
    }
    std::vector<Logits> logits(feeds.size());
    with_pass(tokens, meter, [&](Pass& pass) {
      const Rows all = pass.decode(tokens, own, sources);
      for (std::size_t i = 0; i < feeds.size(); ++i) {
        logits[i].vocab_size = all.width;
        logits[i].values.resize(own[i].rows * all.width);
        for (std::size_t row = 0; row < own[i].rows; ++row)
          std::copy_n(all[own[i].first_row + row], all.width, &logits[i].values[row * all.width]);
      }
    });
    for (const Feed& feed : feeds)
      static_cast<NativeSequence*>(feed.sequence)->fed += feed.tokens.size();
    return logits;
  } catch (const std::bad_alloc&) {
    fail_for_memory(traits_.name);
  }

 private:
  [[nodiscard]] const Config& config() const { return runner_.weights().config; }
  /// Every step reads the whole KV cache, so it is compact wherever the weights are rounded anyway.
  [[nodiscard]] Cache decoder_cache() const {
    return {static_cast<std::size_t>(config().num_decoder_layers * config().num_heads),
            {.d_kv = static_cast<std::size_t>(config().d_kv),
             .is_compact = runner_.weights().has_compact_cache}};
  }

  template <typename Work>
  void with_pass(const Tokens& tokens, Meter& meter, const Work& work) const {
    constexpr std::size_t kMostRowsKept = 1024;
    if (!tokens.empty()) runner_.with_pass(tokens.size() <= kMostRowsKept, meter, work);
  }

  Runner runner_;
  EngineTraits traits_;
};

}  // namespace

std::shared_ptr<const Engine> make_seq2seq_engine(std::string name, Weights weights,
                                                  const Kernels& kernels, int threads) {
  return std::make_shared<const Seq2seqEngine>(std::move(name), std::move(weights), kernels,
                                               threads);
}

}  // namespace imf::native
