#include <algorithm>
#include <memory>

#include "flags.hpp"
#include "imf/registry.hpp"
#include "json.hpp"

namespace imf {

void to_json(cli::Json& json, Precision precision) { json = to_string(precision); }
void to_json(cli::Json& json, BuildStatus status) { json = to_string(status); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(BuiltModel, name, status, precisions, error,
                                                  warnings)

}  // namespace imf

namespace imf::cli {
namespace {

std::vector<std::string> precision_names(const BuiltModel& model) {
  std::vector<std::string> names(model.precisions.size());
  std::ranges::transform(model.precisions, names.begin(),
                         [](Precision precision) { return to_string(precision); });
  return names;
}

std::string with_keys(const std::string& message) {
  return with_flags(present::with_registry_keys(message));
}

void print_table(const std::vector<BuiltModel>& models) {
  std::size_t width = 5;
  for (const BuiltModel& model : models) width = std::max(width, printable(model.name).size());
  say(fmt::format("{:<{}}  {:<11}  {}", "model", width, "status", "precisions"));
  for (const BuiltModel& model : models) {
    say(fmt::format(
        "{:<{}}  {:<11}  {}", printable(model.name), width, to_string(model.status),
        model.precisions.empty() ? "-" : fmt::to_string(fmt::join(precision_names(model), ", "))));
  }
}

}  // namespace

Action build_command(Command& command) {
  const auto options = std::make_shared<BuildOptions>();
  const auto json = std::make_shared<bool>();
  command.describe(
      "Export and gate each model of a registry that is not up to date",
      "imf build registry.yaml --out release --model khm-latn\n\n"
      "Exit status: 0 done, 75 worth retrying, 1 a model will fail again, 2 wrong usage.");
  command.add({"registry", "REGISTRY", "The YAML file that lists the models", Need::required},
              options->registry);
  command.add(
      {"--out", "DIR", "The release folder; each model goes to DIR/<name>/", Need::required},
      options->out);
  command.add({"--model", "NAME", "Build only this model; may be repeated"}, options->models);
  command.add_switch("--dry-run", "Say what would be built", options->dry_run);
  add_shard(command, options->shard);
  command.add_switch("--json", "Print JSON", *json);
  add_threads(command, options->threads);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    std::vector<BuiltModel> models = build(*options);
    for (BuiltModel& model : models) {
      std::ranges::transform(model.warnings, model.warnings.begin(), with_keys);
      model.error = with_keys(model.error);
      if (model.search && !*json) {
        say(printable(model.name) + ":");
        print_search(*model.search);
      }
      for (const std::string& warning : model.warnings)
        report("warning", printable(model.name) + ": " + warning);
      if (!model.error.empty()) report("error", printable(model.name) + ": " + model.error);
    }
    *json ? say_json({{"models", models}}) : print_table(models);
    const auto any = [&](BuildStatus status) {
      return std::ranges::count(models, status, &BuiltModel::status) > 0;
    };
    return any(BuildStatus::retry) ? kTryAgain : any(BuildStatus::failed) ? kFailure : 0;
  };
}

}  // namespace imf::cli
