// What a zip records of how it was calibrated and shrunk.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "package/package.hpp"

namespace imf {

struct Recipe {
  std::size_t sample_rows = 0, sample_bytes = 0;  ///< As used. 0: the zip is not calibrated.
  std::string sample_sha256{};
  std::optional<double> bits{};
  std::int64_t neurons = 0, whole_neurons = 0;  ///< In each layer. 0: none was dropped.
  std::optional<double> max_rise{};             ///< The limit of the search that chose the size.
};

/// Null if there is nothing to record.
Yaml to_yaml(const Recipe& recipe);
/// Describes the recipe for a README. Returns "" if the zip records none.
std::string describe_recipe(const Metadata& metadata);
bool is_pruned(const Metadata& metadata);
/// Empty if it is not calibrated.
std::string sample_digest_in(const Metadata& metadata);

/// The member that lets any later gate leave out the rows that calibration saw.
inline constexpr const char* kSeenRowsMember = "calibration-rows.bin";

/// Fingerprints of inputs. They hold no text, and can only confirm that a given input was seen.
using SeenRows = std::set<std::uint32_t>;

/// Inputs that differ only in Unicode normal form, or in white space at their ends, have the same
/// fingerprint.
std::uint32_t fingerprint_of(std::string_view input);
NewMember seen_rows_member(const SeenRows& rows);
/// Throws if the zip is calibrated, and lacks `kSeenRowsMember`.
SeenRows read_seen_rows(const Package& package);

}  // namespace imf
