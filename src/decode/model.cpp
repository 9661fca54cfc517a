#include "imf/model.hpp"

#include "catalog/resolve.hpp"
#include "decode/batches.hpp"
#include "decode/search.hpp"
#include "decode/windows.hpp"
#include "engine/onnx/onnx_engine.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

constexpr int kWidestBeam = 128;

void check_options(const TranslateOptions& options) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw UsageError(rule);
  };
  length_cap(options.max_len, 0);
  check_prefix(options.prefix);
  require(options.batch_size >= 0,
          "`batch_size` must be at least 1, or 0 to fit the memory budget");
  require(options.beam >= 1 && options.beam <= kWidestBeam,
          fmt::format("`beam` must be from 1 to {}", kWidestBeam));
  require(options.n_best >= 1 && options.n_best <= options.beam,
          "`n_best` must be from 1 to `beam`");
  require(options.window == 0 || (options.window >= 4 && options.window <= kMaxInputBytes),
          fmt::format("`window` must be from 4 to {} bytes", kMaxInputBytes));
  require(options.window == 0 || options.n_best == 1,
          "`n_best` cannot be used with `window`, since each window has its own best outputs");
}

/// The hypotheses for each text, best first. No text is empty.
std::vector<std::vector<Hypothesis>> search_all(const Engine& engine,
                                                const std::vector<std::string>& texts,
                                                const TranslateOptions& options) {
  std::vector<std::size_t> lengths;
  lengths.reserve(texts.size());
  for (const std::string& text : texts) lengths.push_back(text.size());
  const auto limit = [&](std::size_t length) -> std::size_t {
    if (options.batch_size > 0 && engine.traits().can_batch) return options.batch_size;
    return engine.batch_limit(length + 1, length_cap(options.max_len, length)) / options.beam;
  };

  Meter meter(options.progress, "decoding", texts.size());
  std::vector<std::vector<Hypothesis>> results(texts.size());
  for (const std::vector<std::size_t>& batch : plan_batches(lengths, limit)) {
    std::vector<Tokens> ids;
    std::vector<int> caps;
    for (const std::size_t row : batch) {
      ids.push_back(tokenize(texts[row]));
      caps.push_back(length_cap(options.max_len, lengths[row]));
    }
    Sequences sequences = engine.encode(ids, meter);
    auto row = batch.begin();
    if (options.beam == 1) {
      for (Hypothesis& best : greedy_search(engine, std::move(sequences), caps, meter))
        results[*row++] = {std::move(best)};
    } else {
      for (auto& ranked : beam_search(engine, std::move(sequences), caps, options.beam, meter))
        results[*row++] = std::move(ranked);
    }
  }
  return results;
}

void append(Hypothesis& whole, const Hypothesis& part) {
  whole.output += part.output;
  whole.tokens.insert(whole.tokens.end(), part.tokens.begin(), part.tokens.end());
  whole.log_prob += part.log_prob;
  whole.truncated |= part.truncated;
}

Hypothesis verbatim(std::string_view text) {
  Hypothesis copy{.output = std::string(text), .tokens = tokenize(text)};
  copy.tokens.pop_back();
  return copy;
}

}  // namespace

Decoder parse_decoder(std::string_view name) {
  using enum Decoder;
  return choose<Decoder>("decoder", name, {{"auto", automatic}, {"kv", kv}, {"plain", plain}});
}

void check_input(std::string_view text, const TranslateOptions& options) {
  check_options(options);
  if (!is_utf8(text)) throw InputError("the text is not UTF-8; convert it first");
  if (options.window == 0 && text.size() > kMaxInputBytes) {
    throw InputError(
        fmt::format("the text has {} bytes, over the limit of {}; split it with `window`, "
                    "for example `window=1400`",
                    text.size(), kMaxInputBytes));
  }
}

struct Model::State {
  State(const Package& package, const ModelOptions& options)
      : name(package.zip().name()),
        id(package.metadata().id),
        engine(load_onnx_engine(package, options)) {}

  std::string name, id;
  std::shared_ptr<const Engine> engine;
  std::vector<std::string> warnings;
};

Model::Model(const std::string& path_or_id, const ModelOptions& options) {
  const ResolvedModel resolved = resolve_model(path_or_id, options.index, options.progress);
  const auto state = std::make_shared<State>(Package(resolved.path), options);
  state->warnings = resolved.warnings;
  state_ = state;
}

std::vector<std::string> Model::warnings() const { return state_->warnings; }

std::string Model::id() const { return state_->id; }

std::vector<std::string> Model::score_warnings() const {
  // Shrunken logits leave even the best token near chance, which is -5.9 among 384.
  constexpr double kSuspectScore = -3;
  if (state_->engine->traits().logit_correction) return {};
  if (translate("a", {.max_len = 4}).score > kSuspectScore) return {};
  return {state_->name +
          ": its logits look scaled down, as some exporters do by d_model^-0.5, and the graph does "
          "not show by how much, so beams and scores are unreliable; decode greedily, or export it "
          "again"};
}

Translation Model::translate(std::string_view text, const TranslateOptions& options) const {
  return translate_batch({std::string(text)}, options)[0];
}

std::vector<Translation> Model::translate_batch(const std::vector<std::string>& texts,
                                                const TranslateOptions& options) const {
  check_options(options);
  std::vector<std::vector<Window>> windows;
  std::vector<std::string> pieces;
  for (const std::string& text : texts) {
    check_input(text, options);
    windows.push_back(split_windows(text, options.window > 0 ? options.window : kMaxInputBytes));
    for (const Window& window : windows.back()) {
      if (!window.text.empty()) pieces.push_back(options.prefix + std::string(window.text));
    }
  }

  const std::vector<std::vector<Hypothesis>> found = search_all(*state_->engine, pieces, options);
  auto ranked = found.begin();
  std::vector<Translation> translations(texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    Translation& translation = translations[row];
    std::size_t scored_tokens = 0;
    if (options.n_best > 1) translation.n_best.resize(1);
    for (const Window& window : windows[row]) {
      if (!window.text.empty()) {
        const Hypothesis& best = ranked->front();
        append(translation, best);
        scored_tokens += best.tokens.size() + (best.truncated ? 0 : 1);
        if (options.n_best > 1) {
          translation.n_best = *ranked;
          translation.n_best.resize(std::min<std::size_t>(ranked->size(), options.n_best));
        }
        ++ranked;
      }
      append(translation, verbatim(window.separator));
    }
    if (scored_tokens > 0)
      translation.score = translation.log_prob / static_cast<double>(scored_tokens);
  }
  return translations;
}

}  // namespace imf
