#include "base/process.hpp"

#include <unistd.h>

#include <cstdlib>

namespace imf {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

long process_id() { return ::getpid(); }

}  // namespace imf
