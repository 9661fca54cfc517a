// This process: its environment and its id.
#pragma once

#include <string>

namespace imf {

/// An environment variable; empty when unset.
std::string environment(const char* name);
/// Differs in a forked child.
long process_id();

}  // namespace imf
