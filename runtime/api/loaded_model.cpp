#include "api/loaded_model.hpp"

#include "api/text_record.hpp"
#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "search/plane_decoding.hpp"
#include "text/diacritics.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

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

Profile profile_of(const Manifest& manifest, const Metadata& metadata) {
  const TextRecord record = read_text_record(metadata.text);
  if (!record.faults.empty()) {
    refuse(manifest.name(), "{}: {}; correct it, and pack the zip again", kMetadataMember,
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
  if (is_plane && profile.scripts.empty()) profile.scripts = scripts_of_classes(manifest.classes());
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

Scheduler make_scheduler(const Manifest& manifest, const EngineLoader& load_engine,
                         bool share_batches) {
  const Metadata& metadata = manifest.metadata();
  const std::shared_ptr<const Decoding> decoding =
      metadata.kind->has_classes()
          ? std::make_shared<const PlaneDecoding>(manifest.classes(), manifest.passes())
          : token_decoding(metadata.added_tokens());
  return Scheduler(load_engine(), share_batches, decoding);
}

// More threads than CPUs could only wait for each other.
int engine_threads(int requested) { return std::min(thread_count(requested), thread_count(0)); }

}  // namespace imf
