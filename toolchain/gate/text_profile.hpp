// Giving a zip that has passed the gate the text profile that its test data shows.
#pragma once

#include "gate/gate.hpp"

namespace imf {

/// Returns the metadata with the profile keys that its author has not given, and with any guessed
/// task or script settled. The zip is run to check that the profile does no harm. Doubtful test
/// data changes nothing. Any warning is added to `result`.
Metadata with_text_profile(const Package& package, Metadata metadata, const GateRun& run,
                           ParityResult& result);

/// Sets the text profile to the learned keys, overridden by the author's.
void put_learned_text(Metadata& metadata, Yaml learned, const Yaml& authors);

}  // namespace imf
