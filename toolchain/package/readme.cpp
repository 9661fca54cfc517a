#include "package/readme.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "package/kind_rules.hpp"
#include "package/markdown.hpp"
#include "package/provenance.hpp"
#include "package/recipe.hpp"

namespace imf {
namespace {

constexpr std::string_view kResultsHead =
    "\n## Results\n\n| Metric | Value | Protocol |\n|---|---|---|\n";

/// The value is compared as a number, since a YAML library may respell it.
bool shows(std::string_view row, const Metric& metric) {
  const std::size_t end = row.find(fmt::format(" | {} |", markdown_text(metric.protocol)));
  if (end == std::string_view::npos) return false;
  const std::size_t start = row.substr(0, end).rfind(' ') + 1;
  return Number{std::string(row.substr(start, end - start))}.value() == metric.value.value();
}

std::string results_section(const Metadata& metadata) {
  if (metadata.metrics.empty()) return {};
  std::string text(kResultsHead);
  for (const Metric& metric : metadata.metrics) {
    text += fmt::format("| {} | {} | {} |\n", markdown_text(metric.name),
                        markdown_text(metric.value.text), markdown_text(metric.protocol));
  }
  return text;
}

}  // namespace

std::string generate_readme(const Metadata& metadata) {
  std::string text = fmt::format("# {}\n\n{}\n\n| | |\n|---|---|\n", markdown_text(metadata.id),
                                 rules_of(*metadata.kind).description);
  for (const auto& [label, value] :
       {std::pair{"Task", metadata.task},
        {"From", metadata.source_script},
        {"To", metadata.target},
        {"Precision", metadata.precision ? to_string(*metadata.precision) : ""},
        {"Licence", metadata.license},
        {"Trained from", metadata.trained_from}}) {
    text += fmt::format("| {} | {} |\n", label, markdown_text(value));
  }
  if (const std::string recipe = describe_recipe(metadata); !recipe.empty())
    text += fmt::format("| Weights | {} |\n", markdown_text(recipe));
  text += fmt::format(R"(
## Usage

    imf run {0} "your text"

With the `secryst` runtime for Python:

)",
                      zip_name(metadata));
  text += fmt::format(fmt::runtime(rules_of(*metadata.kind).usage), zip_name(metadata));
  return with_origin(text, metadata) + results_section(metadata);
}

std::string with_origin(std::string readme, const Metadata& metadata) {
  const std::optional<RoundedSource> source = metadata.rounded_source();
  if (!source || !source->precision) return readme;
  std::string section = fmt::format(R"(
## Origin

These weights were recovered from a zip in {0}, and not from the checkpoint. They are no more precise
than {0}, whatever this zip stores. The gate held it against those weights, if at all, and a score
that was measured on the checkpoint or on that zip may not hold for this one. That zip had these members:

| Member | SHA-256 |
|---|---|
)",
                                    to_string(*source->precision));
  for (const Digests::Entry& entry : source->sha256.entries)
    section += fmt::format("| {} | {} |\n", markdown_text(entry.member),
                           markdown_text(entry.sha256.value_or("")));
  if (readme.find(section) == std::string::npos) readme += section;
  return readme;
}

bool is_generated_readme(const std::string& readme, const Metadata& metadata) {
  Metadata bare = metadata;
  bare.metrics.clear();
  return with_results(readme, metadata, bare) == generate_readme(bare);
}

std::string with_results(std::string readme, const Metadata& before, const Metadata& after) {
  const std::string earlier = results_section(before);
  if (readme.ends_with(earlier)) readme.resize(readme.size() - earlier.size());
  return without_stale_results(readme, {}) + results_section(after);
}

std::string without_stale_results(std::string readme, const Metadata& metadata) {
  const std::string marker = fmt::format(" | {}", kOwnProtocol);
  for (std::size_t at = 0; (at = readme.find(marker, at)) != std::string::npos;) {
    const std::size_t start = readme.rfind('\n', at) + 1;
    at = std::min(readme.find('\n', at), readme.size() - 1) + 1;
    const std::string_view row = std::string_view(readme).substr(start, at - start);
    const auto is_this_row = [&](const Metric& metric) { return shows(row, metric); };
    if (std::ranges::any_of(metadata.metrics, is_this_row)) continue;
    const bool is_only_row =
        std::string_view(readme).substr(0, start).ends_with(kResultsHead) && readme[at] != '|';
    const std::size_t first = is_only_row ? start - kResultsHead.size() : start;
    readme.erase(first, at - first);
    at = first;
  }
  return readme;
}

}  // namespace imf
