#include "imf/model.hpp"

#include "api/loaded_model.hpp"
#include "api/options.hpp"
#include "api/stream.hpp"
#include "base/errors.hpp"

namespace imf {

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

struct Model::State {
  std::string name, id, task, source_script, target, precision, digest;
  const ModelKind& kind;
  int passes;
  Profile profile;
  Lexicon lexicon;
  Scheduler scheduler;
  std::vector<std::string> warnings;
};

Model make_model(const Manifest& manifest, const ModelOptions& options,
                 const EngineLoader& load_engine, std::vector<std::string> warnings) {
  const Metadata& metadata = manifest.metadata();
  Model model(std::make_shared<const Model::State>(
      Model::State{.name = manifest.name(),
                   .id = metadata.id,
                   .task = metadata.task,
                   .source_script = metadata.source_script,
                   .target = metadata.target,
                   .precision = metadata.precision ? to_string(*metadata.precision) : "",
                   .digest = manifest.digest(),
                   .kind = *metadata.kind,
                   .passes = metadata.kind->has_classes() ? manifest.passes() : 0,
                   .profile = profile_of(manifest, metadata),
                   .lexicon = options.lexicon,
                   .scheduler = make_scheduler(manifest, load_engine, options.share_batches),
                   .warnings = std::move(warnings)}));
  // A lexicon that does not suit the model is refused now, and not at the first call.
  if (options.lexicon != Lexicon()) std::ignore = model.stream();
  return model;
}

std::string Model::digest() const { return state_->digest; }

std::string Model::describe(const TranslateOptions& options) const {
  return imf::describe(overridden(state_->profile, options));
}

std::vector<std::string> Model::warnings() const { return state_->warnings; }

std::string Model::id() const { return state_->id; }

std::string Model::kind() const { return std::string(state_->kind.name); }

std::string Model::task() const { return state_->task; }

std::string Model::source_script() const { return state_->source_script; }

std::string Model::target() const { return state_->target; }

std::string Model::precision() const { return state_->precision; }

ModelUsage Model::usage() const { return state_->scheduler.usage(); }

int Model::passes() const { return state_->passes; }

std::string Model::engine() const { return instruction_set().empty() ? "onnx" : "native"; }

std::string Model::instruction_set() const {
  return state_->scheduler.engine().traits().instruction_set;
}

std::vector<std::string> Model::score_warnings() const {
  // Shrunken logits leave even the best token near chance, which is -5.9 among 384.
  constexpr double kSuspectScore = -3;
  if (state_->scheduler.engine().traits().logit_correction) return {};
  if (translate("a", {.raw = true, .max_len = 4}).score > kSuspectScore) return {};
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
  if (settled.lexicon == Lexicon() && !settled.raw) settled.lexicon = state_->lexicon;
  check_options(settled);
  return TranslationStream(
      std::make_unique<TranslationStream::State>(state_->scheduler, state_->profile, settled));
}

}  // namespace imf
