#include "imf/model.hpp"

#include "catalog/resolve.hpp"
#include "decode/options.hpp"
#include "decode/plane_decoding.hpp"
#include "decode/stream.hpp"
#include "engine/native/native_engine.hpp"
#include "engine/onnx/onnx_engine.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

std::shared_ptr<const Engine> load_engine(const Package& package, ModelOptions options) {
  // More threads than CPUs could only wait for each other.
  options.threads = std::min(thread_count(options.threads), thread_count(0));
  const bool is_native =
      options.engine == EngineChoice::native ||
      (options.engine == EngineChoice::automatic && options.decoder == Decoder::automatic &&
       native_obstacle(package).empty());
  if (!is_native) return load_onnx_engine(package, options);
  return load_native_engine(package, {.threads = options.threads, .progress = options.progress});
}

std::shared_ptr<const Decoding> decoding_of_tokens(const Package& /*package*/) {
  return token_decoding();
}

std::shared_ptr<const Decoding> decoding_of_planes(const Package& package) {
  return std::make_shared<const PlaneDecoding>(package.classes(), package.passes());
}

}  // namespace

Decoder parse_decoder(std::string_view name) {
  using enum Decoder;
  return choose<Decoder>("decoder", name, {{"auto", automatic}, {"kv", kv}, {"plain", plain}});
}

EngineChoice parse_engine(std::string_view name) {
  return choose<EngineChoice>("engine", name,
                              {{"auto", EngineChoice::automatic},
                               {"native", EngineChoice::native},
                               {"onnx", EngineChoice::onnx}});
}

Normalization parse_normalization(std::string_view name) {
  using enum Normalization;
  return choose<Normalization>("normalize", ascii_lower(name),
                               {{"none", none}, {"nfc", nfc}, {"nfd", nfd}});
}

void check_input(std::string_view text, const TranslateOptions& options) {
  checked_input(text, options);
}

struct Model::State {
  std::string name, id, task, source_script;
  const ModelKind& kind;
  Scheduler scheduler;
  std::vector<std::string> warnings;
};

Model::Model(const std::string& path_or_id, const ModelOptions& options) {
  if (options.engine == EngineChoice::native && options.decoder != Decoder::automatic)
    throw UsageError("`decoder` chooses a graph, and `engine=native` runs none; leave one out");
  const ResolvedModel resolved = resolve_model(path_or_id, options.index, options.progress);
  const Package package(resolved.path);
  const ModelKind& kind = *package.metadata().kind;
  kind.refuse_foreign(package.zip().name(), {{"decoder", options.decoder != Decoder::automatic}});
  const auto decoding = kind.pick(decoding_of_tokens, decoding_of_planes)(package);
  state_ = std::make_shared<const State>(
      State{.name = package.zip().name(),
            .id = package.metadata().id,
            .task = package.metadata().task,
            .source_script = package.metadata().source_script,
            .kind = kind,
            .scheduler = Scheduler(load_engine(package, options), options.share_batches, decoding),
            .warnings = resolved.warnings});
}

std::vector<std::string> Model::warnings() const { return state_->warnings; }

std::string Model::id() const { return state_->id; }

std::string Model::kind() const { return std::string(state_->kind.name); }

std::string Model::task() const { return state_->task; }

std::string Model::source_script() const { return state_->source_script; }

std::string Model::engine() const { return instruction_set().empty() ? "onnx" : "native"; }

std::string Model::instruction_set() const {
  return state_->scheduler.engine().traits().instruction_set;
}

std::vector<std::string> Model::score_warnings() const {
  // Shrunken logits leave even the best token near chance, which is -5.9 among 384.
  constexpr double kSuspectScore = -3;
  if (state_->scheduler.engine().traits().logit_correction) return {};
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
  TranslationStream all = stream(options);
  for (const std::string& text : texts) {
    try {
      all.add(text);
    } catch (const InputError& error) {
      if (texts.size() == 1) throw;
      throw InputError(fmt::format("the text at index {}: {}", all.size(), error.what()));
    }
  }
  std::vector<Translation> translations(texts.size());
  for (Translation& translation : translations) translation = all.next();
  return translations;
}

TranslationStream Model::stream(const TranslateOptions& options) const {
  refuse_foreign_options(state_->kind, options, state_->name);
  TranslateOptions settled = options;
  if (settled.window == 0) settled.window = state_->kind.window;
  check_options(settled);
  return TranslationStream(std::make_unique<TranslationStream::State>(state_->scheduler, settled));
}

}  // namespace imf
