#pragma once

#include <string>
#include <string_view>

namespace imf {

/// Throws for an errno value: InputError if the path is at fault, IoError if the machine is.
[[noreturn]] void fail_system(const std::string& where, std::string_view action, int error);

}  // namespace imf
