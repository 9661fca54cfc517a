// Giving a zip that has passed the gate the text profile that its test data shows.
#pragma once

#include "gate/gate.hpp"

namespace imf {

/// The metadata with the profile's keys that its author has not given, and with any task or script
/// that was only a guess settled. The zip is run, to see that the profile does no harm. Data that
/// is in doubt changes nothing. `result` gets any warning.
Metadata with_text_profile(const Package& package, Metadata metadata, const GateRun& run,
                           ParityResult& result);

/// Makes the profile these learned keys, with the author's over them.
void put_learned_text(Metadata& metadata, Yaml learned, const Yaml& authors);

}  // namespace imf
