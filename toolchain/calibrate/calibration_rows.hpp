// All that the checkpoint is fed in calibration: the sample, and what the sample lacks.
#pragma once

#include "calibrate/forcing.hpp"

namespace imf {

/// The decoder is fed the model's own outputs, as it will be in use, so no targets are needed.
/// Copies of some texts are added, strewn with characters that the sample lacks or hardly has.
/// Without those, the neurons and the directions that serve rare letters would seem idle.
std::vector<ForcedRow> calibration_rows(const Engine& engine, const PlaneSettings& plane,
                                        std::span<const std::string> texts,
                                        const Progress& progress);

}  // namespace imf
