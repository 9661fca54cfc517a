#pragma once

#include <cstdint>

#include "imf/registry.hpp"

namespace imf {

/// Release hosts cap the size of one file, so larger zips are served in parts.
struct PartSizes {
  std::uint64_t largest_whole = 2'000'000'000;
  std::uint64_t part = 1'500'000'000;
};

IndexResult write_index(const IndexOptions& options, const PartSizes& sizes);

}  // namespace imf
