#include "publish/descriptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "package/kind_rules.hpp"
#include "package/markdown.hpp"
#include "package/recipe.hpp"
#include "serial/yaml_io.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

/// Outside code, GitHub would notify each @name and link each #number, whatever escapes they have.
std::string cell_text(std::string_view value) {
  const std::string text = markdown_text(value);
  return value.find_first_of("@#") == value.npos ? text : "<code>" + text + "</code>";
}

std::string parity_text(const Metadata& metadata) {
  const ParityRecord& parity = metadata.parity.value();
  const bool is_der = !parity.der_delta.text.empty();
  return fmt::format("{} is within {} points of the reference's, on {} test rows",
                     is_der ? "DER" : "CER", (is_der ? parity.der_delta : parity.cer_delta).text,
                     parity.samples.text);
}

std::string table_for(const ReleaseZip& zip) {
  const Metadata& metadata = zip.metadata;
  std::string table = "| | |\n|---|---|\n";
  const auto row = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) table += fmt::format("| {} | {} |\n", cell_text(label), cell_text(value));
  };
  row("Task",
      fmt::format("{}, from {} to {}", metadata.task, metadata.source_script, metadata.target));
  row("Precision", to_string(zip.precision));
  row("Weights", describe_recipe(metadata));
  row("Size", fmt::format("{:.1f} MB ({} bytes)", static_cast<double>(zip.whole.size) / 1e6,
                          zip.whole.size));
  if (!zip.parts.empty())
    row("Parts", fmt::format("{} files, which the runtimes join in order", zip.parts.size()));
  for (const Metric& metric : metadata.metrics)
    row(metric.name, fmt::format("{} ({})", metric.value.text, metric.protocol));
  row("Parity", parity_text(metadata));
  row("SHA-256", zip.whole.sha256);
  row("Licence", metadata.license);
  row("Trained from", metadata.trained_from);
  return table;
}

/// The hub rejects a card whose licence is not on its list, so all but these become "other".
void set_licence(Yaml& card, const std::string& licence) {
  static const Pattern listed(
      R"(apache-2\.0|mit|bsd(-[23]-clause|-3-clause-clear)?|isc|zlib|unlicense|mpl-2\.0|bsl-1\.0|)"
      R"(afl-3\.0|artistic-2\.0|ecl-2\.0|epl-[12]\.0|eupl-1\.1|osl-3\.0|agpl-3\.0|gpl(-[23]\.0)?|)"
      R"(lgpl(-2\.1|-3\.0|-lr)?|cc0-1\.0|cc-by-(2\.0|2\.5|3\.0|4\.0)|cc-by-sa-[34]\.0|)"
      R"(cc-by-nd-4\.0|cc-by-nc-(sa-)?[234]\.0|cc-by-nc-nd-[34]\.0|openrail|odbl|odc-by|pddl)");
  std::string name = ascii_lower(trim(licence));
  card.set("license", Yaml::text(listed.matches(name) ? name : "other"));
  if (listed.matches(name)) return;
  std::ranges::replace_if(
      name, [](unsigned char c) { return c > 0x7f || (std::isalnum(c) == 0 && c != '.'); }, '-');
  card.set("license_name", Yaml::text(name));
}

/// The metadata's `language`, or else the ISO 639-3 code that starts an id such as khm-latn-1.0.
Yaml languages_of(const Metadata& metadata) {
  static const Pattern code("[a-z]{2,3}");
  static const Pattern conventional_id("[a-z]{3}-(latn|ipa|g2p|diac|translit)-.*");
  const Yaml given = to_yaml(metadata)["language"];
  Yaml codes = Yaml::list();
  for (const Yaml& language : given.is_list() ? given.items : std::vector{given}) {
    const std::string primary =
        ascii_lower(language.scalar.substr(0, language.scalar.find_first_of("-_")));
    if (code.matches(primary)) codes.items.push_back(Yaml::text(primary));
  }
  if (given.is_null() && conventional_id.matches(metadata.id))
    codes.items.push_back(Yaml::text(metadata.id.substr(0, 3)));
  return codes;
}

}  // namespace

std::string notes_for(const ReleaseZip& zip) {
  return fmt::format("## {}\n\n{}", markdown_text(zip.whole.path.filename().native()),
                     table_for(zip));
}

std::string index_notes(const std::string& url, const std::string& sha256) {
  return fmt::format(R"(The model index, with the SHA-256 {1}. To use it:

    imf run MODEL_ID --index {0}

The other IMF runtimes take that URL from the variable SECRYST_INDEX.
)",
                     url, sha256);
}

std::string model_card(const ReleaseZip& zip, const std::string& key, const std::string& url) {
  const Metadata& metadata = zip.metadata;
  Yaml card = Yaml::map(), tags = Yaml::list(), metrics = Yaml::list();
  set_licence(card, metadata.license);
  if (const Yaml languages = languages_of(metadata); !languages.items.empty())
    card.set("language", languages);
  card.set("inference", {.kind = Yaml::Kind::plain, .scalar = "false"});
  for (const std::string& tag : {metadata.task, {"imf"}, {"onnx"}, to_string(zip.precision)})
    tags.items.push_back(Yaml::text(tag));
  card.set("tags", tags);
  for (const Metric& metric : metadata.metrics) metrics.items.push_back(Yaml::text(metric.name));
  card.set("metrics", metrics);
  return fmt::format(R"(---
{0}---

# {1}

{2}

{3}
## Usage

Download [the zip]({4}), and run it with imf:

    imf run {5} "your text"

The README.md inside the zip shows how to run it elsewhere.
)",
                     emit_yaml(card), key, rules_of(*metadata.kind).description, table_for(zip),
                     url, zip.whole.path.filename().string());
}

}  // namespace imf
