// Running a model on sample rows: freely, and then teacher-forced, so that its variants can be
// compared position by position.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "archive/classes.hpp"
#include "engine/engine.hpp"

namespace imf {

/// All that a model is fed for one row.
struct ForcedRow {
  Tokens input;
  Tokens fed;        ///< The decoder's tokens, or the plane ids of one pass of a plane model.
  float weight = 1;  ///< Scales the row's gradients in calibration.
};

/// What decoding needs besides an engine. Both fields are empty except for a plane model.
struct PlaneSettings {
  Classes classes;
  int passes = 0;

  [[nodiscard]] std::size_t rows_for_text() const { return passes > 1 ? 2 : 1; }
};

/// Decodes each text, and returns what was fed on the way. A plane model with several passes has
/// two rows for each text in turn: those of its first pass, and of its last.
std::vector<ForcedRow> decode_freely(const Engine& engine, const PlaneSettings& plane,
                                     std::span<const std::string> texts, const Progress& progress);

Sequences encode_rows(const Engine& engine, std::span<const ForcedRow> rows, Meter& meter);
/// `encoded` has a sequence for each row, and is left as it was.
std::vector<Logits> forced_logits(const Engine& engine, std::span<const ForcedRow> rows,
                                  const Sequences& encoded, Meter& meter);

/// KL(expected || actual) at one position.
double divergence_at(std::span<const float> expected, std::span<const float> actual);

}  // namespace imf
