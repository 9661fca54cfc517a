// What an export keeps from a gated zip that it replaces, if both have the same graphs.
#pragma once

#include "archive/metadata.hpp"

namespace imf {

/// Returns `fresh` with all that the gate put into `gated`: the parity record, the scores that it
/// measured, the text profile that it learned, and the values of keys that `fresh` only guesses.
Metadata with_evidence_of(const Metadata& gated, Metadata fresh);

}  // namespace imf
