#include <memory>

#include "command.hpp"
#include "imf/registry.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action metrics_command(Command& command) {
  const auto options = std::make_shared<MetricsOptions>();
  command.describe("Check that each model's metadata quotes its results page",
                   "imf metrics --mapping models/metrics-sources.yaml");
  command.add({"--mapping", "YAML",
               "The file that says where each metric is published (default: " +
                   options->mapping.string() + ")"},
              options->mapping);
  command.add({"--base-url", "URL",
               "The host that serves <repo>/<ref>/<path> (default: GitHub's raw host)"},
              options->base_url);
  return [=] {
    options->progress = progress_bar();
    const MetricsResult result = check_metrics(*options);
    for (const std::string& failure : result.failures) report("error", failure);
    say(fmt::format("metrics provenance: {} ({} models)",
                    result.passed() ? "all models trace to RESULTS.md" : "MISMATCH",
                    result.models));
    return result.passed() ? 0 : kFailure;
  };
}

}  // namespace imf::cli
