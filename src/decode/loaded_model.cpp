#include "decode/loaded_model.hpp"

#include "decode/plane_decoding.hpp"
#include "engine/native/native_engine.hpp"
#include "engine/onnx/onnx_engine.hpp"
#include "format/names.hpp"
#include "format/text_record.hpp"
#include "support/errors.hpp"
#include "support/parallel.hpp"
#include "text/diacritics.hpp"
#include "unicode/utf8.hpp"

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

std::shared_ptr<const Decoding> decoding_of_tokens(const Package& package) {
  return token_decoding(package.metadata().added_tokens());
}

std::shared_ptr<const Decoding> decoding_of_planes(const Package& package) {
  return std::make_shared<const PlaneDecoding>(package.classes(), package.passes());
}

Scripts scripts_of_classes(const Classes& classes) {
  Scripts scripts;
  for (const std::string& marks : classes) {
    for (const char32_t mark : code_points(marks)) {
      if (!abjad_of_mark(mark).empty()) add_scripts(scripts, {abjad_of_mark(mark)});
    }
  }
  return scripts;
}

}  // namespace

Profile profile_of(const Package& package, const Metadata& metadata) {
  const TextRecord record = read_text_record(metadata.text);
  if (!record.faults.empty()) {
    refuse(package.zip().name(), "{}: {}; correct it, and pack the zip again", kMetadataMember,
           record.faults[0]);
  }
  const bool is_plane = metadata.kind->has_classes();
  Profile profile{.unit = record.unit.value_or(Unit::automatic),
                  .scripts = scripts_named(metadata.source_script).value_or(Scripts()),
                  .normal_form = record.normal_form.value_or(Normalization::automatic),
                  .longest = record.longest.value_or(0),
                  .in_words = record.in_words,
                  .at_word_ends = record.at_word_ends.value_or(U""),
                  .is_g2p = metadata.task == "g2p",
                  .takes_tags = !is_plane,
                  .cuts_at_sentences = !is_plane};
  if (is_plane && profile.scripts.empty()) profile.scripts = scripts_of_classes(package.classes());
  if (record.scripts) profile.scripts = *record.scripts;
  for (const AddedToken& token : metadata.added_tokens())
    profile.added_tokens.push_back(token.text);

  const bool may_add_marks = !record.adds_marks && metadata.task == "diacritization";
  const bool has_abjad =
      std::ranges::find_first_of(profile.scripts, abjads()) != profile.scripts.end();
  profile.adds_marks = is_plane || record.adds_marks.value_or(may_add_marks && has_abjad);
  if (may_add_marks && profile.scripts.empty()) profile.marked_scripts = abjads();
  return profile;
}

Scheduler load_scheduler(const Package& package, const ModelOptions& options) {
  const auto decoding =
      package.metadata().kind->pick(decoding_of_tokens, decoding_of_planes)(package);
  return Scheduler(load_engine(package, options), options.share_batches, decoding);
}

}  // namespace imf
