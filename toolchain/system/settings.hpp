// What the user has set up around this process.
#pragma once

#include <initializer_list>
#include <string>

namespace imf {

/// The first of these variables that is set, or else `fallback`.
std::string setting(std::initializer_list<const char*> variables, std::string fallback);

/// A user's home folder, or our own for an empty name. Empty for an unknown user.
std::string home_of(const std::string& user);

}  // namespace imf
