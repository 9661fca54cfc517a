// What a zip records of how it was calibrated and shrunk.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "package/package.hpp"

namespace imf {

struct Recipe {
  std::size_t sample_rows = 0, sample_bytes = 0;  ///< That were used. 0: it is not calibrated.
  std::string sample_sha256{};
  std::optional<double> bits{};
  std::int64_t neurons = 0, whole_neurons = 0;  ///< In each layer. 0: none was dropped.
  std::optional<double> max_rise{};             ///< Of the search that chose those two.
};

/// Null if there is nothing to record.
Yaml to_yaml(const Recipe& recipe);
/// In words, for a README. Empty if the zip records none.
std::string describe_recipe(const Metadata& metadata);
bool is_pruned(const Metadata& metadata);
/// Empty if it is not calibrated.
std::string sample_digest_in(const Metadata& metadata);

/// The member that lets any later gate leave out the rows that calibration saw.
inline constexpr const char* kSeenRowsMember = "calibration-rows.bin";

/// Fingerprints of inputs. They hold no text, and can only confirm a guess.
using SeenRows = std::set<std::uint32_t>;

/// The same for inputs that differ only in normal form, or in white space at their ends.
std::uint32_t fingerprint_of(std::string_view input);
NewMember seen_rows_member(const SeenRows& rows);
/// Throws if the zip is calibrated, and has lost that member.
SeenRows read_seen_rows(const Package& package);

}  // namespace imf
