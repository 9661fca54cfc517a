// What this process was given: its environment and its user.
#pragma once

#include <initializer_list>
#include <string>

namespace imf {

/// An environment variable; empty when unset.
std::string environment(const char* name);
/// The first of these variables that is set, or else `fallback`.
std::string setting(std::initializer_list<const char*> variables, std::string fallback);

/// A user's home folder, or our own for an empty name. Empty for an unknown user.
std::string home_of(const std::string& user);

/// Differs in a forked child.
long process_id();

}  // namespace imf
