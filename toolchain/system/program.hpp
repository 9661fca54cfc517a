// Running another program, with no shell between.
#pragma once

#include <string>
#include <vector>

#include "base/meter.hpp"

namespace imf {

struct ProgramResult {
  bool succeeded = false;
  std::string output, errors;
};

/// Finds `arguments[0]` on the PATH, gives it no input, and waits for it. Cancelling the meter
/// stops it. Throws InputError, ending with `fix`, if it is not installed.
ProgramResult run_program(std::vector<std::string> arguments, const std::string& fix, Meter& meter);

}  // namespace imf
