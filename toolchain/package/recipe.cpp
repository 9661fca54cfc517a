#include "package/recipe.hpp"

#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

constexpr std::size_t kMostSeenBytes = 1 << 20;

/// Writes the number with no more digits than it needs, and with no exponent, which YAML 1.1 would
/// take for text.
Yaml as_given(double value) {
  Yaml number = Yaml::decimal(value);
  number.scalar.erase(number.scalar.find_last_not_of('0') + 1);
  if (number.scalar.ends_with('.')) number.scalar.pop_back();
  return number;
}

Yaml recipe_in(const Metadata& metadata) {
  return metadata.exported ? metadata.exported->recipe : Yaml();
}

}  // namespace

Yaml to_yaml(const Recipe& recipe) {
  Yaml yaml = Yaml::map();
  if (recipe.sample_rows > 0) {
    yaml.set("calibration_rows", Yaml::integer(recipe.sample_rows));
    yaml.set("calibration_bytes", Yaml::integer(recipe.sample_bytes));
    yaml.set("calibration_sha256", Yaml::text(recipe.sample_sha256));
  }
  if (recipe.bits) yaml.set("bits", as_given(*recipe.bits));
  if (recipe.neurons > 0) {
    yaml.set("neurons", Yaml::integer(recipe.neurons));
    yaml.set("checkpoint_neurons", Yaml::integer(recipe.whole_neurons));
  }
  if (recipe.max_rise) yaml.set("max_rise", as_given(*recipe.max_rise));
  return yaml.keys.empty() ? Yaml() : yaml;
}

std::string describe_recipe(const Metadata& metadata) {
  const Yaml recipe = recipe_in(metadata);
  std::vector<std::string> parts;
  if (recipe.has("bits"))
    parts.push_back(fmt::format("about {} bits a weight", recipe["bits"].scalar));
  if (recipe.has("neurons")) {
    parts.push_back(fmt::format("{} of {} feed-forward neurons", recipe["neurons"].scalar,
                                recipe["checkpoint_neurons"].scalar));
  }
  if (recipe.has("calibration_rows"))
    parts.push_back(fmt::format("calibrated on {} rows", recipe["calibration_rows"].scalar));
  return fmt::to_string(fmt::join(parts, ", "));
}

bool is_pruned(const Metadata& metadata) { return recipe_in(metadata).has("neurons"); }

std::string sample_digest_in(const Metadata& metadata) {
  return recipe_in(metadata)["calibration_sha256"].scalar;
}

std::uint32_t fingerprint_of(std::string_view input) {
  return std::stoul(sha256(to_nfc(trim(input))).substr(0, 8), nullptr, 16);
}

NewMember seen_rows_member(const SeenRows& rows) {
  const std::vector<std::uint32_t> sorted(rows.begin(), rows.end());
  return member_of_text(kSeenRowsMember, std::string(bytes_of(sorted)));
}

SeenRows read_seen_rows(const Package& package) {
  const ZipEntry* entry = package.zip().find(kSeenRowsMember);
  if (entry == nullptr && recipe_in(package.metadata()).has("calibration_rows")) {
    refuse(package.name(),
           "is calibrated, but lacks {}, so the gate cannot tell which rows it has seen; export it "
           "again",
           kSeenRowsMember);
  }
  if (entry == nullptr) return {};
  const std::string bytes = package.zip().read(*entry, kMostSeenBytes);
  SeenRows rows;
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= bytes.size();
       at += sizeof(std::uint32_t)) {
    std::uint32_t row = 0;
    std::memcpy(&row, &bytes[at], sizeof row);
    rows.insert(row);
  }
  return rows;
}

}  // namespace imf
