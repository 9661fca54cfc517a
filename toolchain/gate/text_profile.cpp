#include "gate/text_profile.hpp"

#include <algorithm>

#include "api/stream.hpp"
#include "api/text_record.hpp"
#include "base/text.hpp"
#include "gate/data_checks.hpp"
#include "gate/learning.hpp"
#include "load/any_engine.hpp"
#include "package/kind_rules.hpp"
#include "serial/yaml_io.hpp"
#include "text/model_form.hpp"

namespace imf {
namespace {

/// Runs a zip on test rows, raw and by a profile.
class ProfileTrial {
 public:
  ProfileTrial(const Package& package, const GateRun& run) : package_(package), run_(run) {}

  bool does_harm(const Profile& profile) {
    Chunk rows;
    for (const Record& row : run_.data.rows) {
      if (!goes_whole(row.input, profile)) rows.push_back(&row);
    }
    return !rows.empty() && error_on(rows, profile, {}) >
                                error_on(rows, profile, {.raw = true, .max_len = kAutoMaxLen});
  }

 private:
  /// If the input reaches the model whole, the profile changes nothing, and the row need not be
  /// decoded.
  static bool goes_whole(std::string_view input, const Profile& profile) {
    Splitter splitter(profile, nullptr);
    splitter.start(input, {}, false);
    const std::optional<Piece> piece = splitter.next();
    return !piece ||
           ((piece->treatment == Treatment::word || piece->treatment == Treatment::line) &&
            splitter.prefix() + model_form(piece->text, profile.normal_form) == input);
  }

  double error_on(const Chunk& rows, const Profile& profile, const TranslateOptions& options) {
    if (!scheduler_)
      scheduler_ = make_scheduler(
          package_, engine_loader(package_, {.threads = run_.threads, .progress = run_.progress}));
    ScheduledPieces pieces(*scheduler_, options);
    Meter& meter = pieces.meter.emplace(run_.progress, "trying the text profile", rows.size());
    TextStream texts(pieces, profile, options);
    for (const Record* row : rows) texts.add(row->input);
    std::vector<std::string> outputs;
    std::vector<Golds> golds;
    for (const Record* row : rows) {
      outputs.push_back(texts.next().output);
      golds.emplace_back(row->targets);
      meter.advance(1);
    }
    Meter scoring(run_.progress, "scoring", rows.size());
    Scores scores =
        ScoreSheet(outputs, golds, ScoreRules(), scoring).totals(run_.options.scoring.convention);
    return scores[rules_of(*package_.metadata().kind).gated_score].percent;
  }

  const Package& package_;
  const GateRun& run_;
  std::optional<Scheduler> scheduler_;
};

void settle_guesses(Metadata& metadata, const LearnedText& learned) {
  // Every plane model adds marks.
  if (metadata.is_guess("task") && !metadata.kind->has_classes()) metadata.task = learned.task;
  const auto settle = [&](std::string& script, const char* key, const std::string& shown) {
    if (script == metadata.kind->key(key)->value && !shown.empty()) script = shown;
  };
  settle(metadata.source_script, "source_script", learned.source_script);
  settle(metadata.target, "target", learned.target);
  if (!metadata.exported) return;
  std::vector<std::string> open;
  for (const char* key : {"source_script", "target"}) {
    if (metadata.is_guess(key)) open.emplace_back(key);
  }
  metadata.exported->guessed = open;
}

}  // namespace

void put_learned_text(Metadata& metadata, Yaml learned, const Yaml& authors) {
  Yaml text = learned;
  for (std::size_t i = 0; i < authors.keys.size(); ++i) {
    text.set(authors.keys[i].scalar, authors.items[i]);
    learned.erase(authors.keys[i].scalar);
  }
  if (emit_yaml(text) == emit_yaml(metadata.text)) return;
  metadata.text = text;
  metadata.text_learned = learned.keys.empty() ? Yaml() : learned;
}

Metadata with_text_profile(const Package& package, Metadata metadata, const GateRun& run,
                           ParityResult& result) {
  if (!doubt_of_data(run, result.cer_reference).empty()) return metadata;
  std::vector<TextPair> pairs;
  pairs.reserve(run.data.rows.size());
  for (const Record& row : run.data.rows) pairs.push_back({row.input, row.targets[0]});
  LearnedText learned = learn_text(pairs);
  // The test rows may miss one of the scripts that the author has named.
  const Scripts named = scripts_named(metadata.source_script).value_or(Scripts());
  settle_guesses(metadata, learned);

  const Yaml authors = authors_text_keys(metadata.text, metadata.text_learned);
  const std::optional<Unit> given_unit = read_text_record(authors).unit;
  const bool is_plane = metadata.kind->has_classes();
  ProfileTrial trial(package, run);
  for (Profile& profile : learned.profiles) {
    if (!profile.scripts.empty()) add_scripts(profile.scripts, named);
    if (given_unit.value_or(profile.unit) != profile.unit) profile.longest = 0;
    profile.adds_marks |= is_plane;
    put_learned_text(metadata, to_yaml(profile), authors);
    if (!trial.does_harm(overridden(profile_of(package, metadata), {}))) return metadata;
  }
  const Profile whole{.unit = Unit::row,
                      .scripts = learned.profiles[0].scripts,
                      .normal_form = Normalization::none,
                      .adds_marks = is_plane};
  put_learned_text(metadata, to_yaml(whole), authors);
  result.warnings.push_back(fmt::format(
      "it scores better on {} raw than when it is read {}; {}", run.data.name,
      describe(learned.profiles[0]),
      given_unit
          ? "check the unit under imf_text in its metadata"
          : "so each input will go to it whole, unless imf_text in its metadata gives a unit"));
  return metadata;
}

}  // namespace imf
