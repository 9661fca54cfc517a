#include "calibrate/calibration_rows.hpp"

#include <algorithm>
#include <map>

#include "package/recipe.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::size_t kCopiedEvery = 6, kReplacedEvery = 5;
/// The weight of a made-up row. A model is so unsure of made-up text that it would otherwise
/// outweigh the sample.
constexpr float kMadeUpWeight = 0.25F;

/// Returns the characters that the texts rarely have, from ASCII and from the texts' own Unicode
/// blocks. The commonest blocks come first. Within a block the order is scattered, since not all of
/// its characters may be used.
std::u32string rare_characters(std::span<const std::string> texts) {
  constexpr char32_t kBlock = 128;
  constexpr std::size_t kRareBelow = 4, kMostBlocks = 4;
  std::map<char32_t, std::size_t> counts, in_block{{0, 0}};
  for (const std::string& text : texts) {
    for (const char32_t point : code_points(text)) {
      ++counts[point];
      ++in_block[point / kBlock];
    }
  }
  std::vector<char32_t> blocks;
  blocks.reserve(in_block.size());
  for (const auto& [block, count] : in_block) blocks.push_back(block);
  std::ranges::stable_sort(blocks, std::greater(), [&](char32_t block) { return in_block[block]; });
  blocks.resize(std::min(blocks.size(), kMostBlocks));
  std::u32string rare;
  for (const char32_t block : blocks) {
    for (char32_t i = 0; i < kBlock; ++i) {
      const char32_t point = block * kBlock + i * 37 % kBlock;
      const bool is_written =
          is_between(point, U' ', U'~') || is_letter_or_number(point) || is_combining_mark(point);
      if (is_written && counts[point] < kRareBelow) rare += point;
    }
  }
  return rare;
}

std::vector<std::string> made_up_texts(std::span<const std::string> texts) {
  const std::u32string rare = rare_characters(texts);
  std::vector<std::string> copies;
  for (std::size_t i = 0, passed = 0; i < texts.size(); i += kCopiedEvery) {
    std::u32string points = code_points(texts[i]);
    for (char32_t& point : points) {
      if (++passed % kReplacedEvery == 0 && !rare.empty())
        point = rare[passed / kReplacedEvery % rare.size()];
    }
    copies.push_back(to_utf8(points));
  }
  return copies;
}

/// A decoder may never write some bytes for the sample, so it is fed each in turn.
void strew_bytes(std::span<ForcedRow> rows) {
  for (std::size_t passed = 0; ForcedRow& row : rows) {
    for (int& token : std::span(row.fed).subspan(1)) {
      if (++passed % kReplacedEvery == 0) token = kFirstByteToken + static_cast<int>(passed % 256);
    }
  }
}

}  // namespace

std::vector<ForcedRow> calibration_rows(const Engine& engine, const PlaneSettings& plane,
                                        std::span<const std::string> texts,
                                        const Progress& progress) {
  std::vector<std::string> all(texts.begin(), texts.end());
  std::ranges::move(made_up_texts(texts), std::back_inserter(all));
  std::vector<ForcedRow> rows = decode_freely(engine, plane, all, progress);
  const std::span<ForcedRow> made_up =
      std::span(rows).subspan(texts.size() * plane.rows_for_text());
  for (ForcedRow& row : made_up) row.weight = kMadeUpWeight;
  if (plane.passes == 0) strew_bytes(made_up);
  // Tokens are weighed against the others in their forward pass, so real and made-up rows are
  // mixed.
  std::ranges::stable_sort(
      rows, {}, [](const ForcedRow& row) { return fingerprint_of(detokenize(row.input)); });
  return rows;
}

}  // namespace imf
