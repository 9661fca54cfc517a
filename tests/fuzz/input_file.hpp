#pragma once

#include <sys/mman.h>

#include <cstdint>

#include "base/file.hpp"

/// The path of a file in memory that holds these bytes, until the next call.
inline imf::fs::path input_file(const std::uint8_t* data, std::size_t size) {
  static const imf::Descriptor file(::memfd_create("input", 0));
  file.resize(0, "input");
  file.write_at(0, {reinterpret_cast<const char*>(data), size}, "input");
  return "/proc/self/fd/" + std::to_string(file.get());
}
