// A zip means what its graphs say, so the native engine takes only those that imf is known to have
// written.
#pragma once

#include <string>
#include <variant>

#include "package/package.hpp"
#include "t5/config.hpp"

namespace imf::native {

struct KnownModel {
  Config config;
  Precision precision = Precision::fp32;
};

/// The model, or else why it is not known. It holds once the graphs' digests have been verified.
std::variant<KnownModel, std::string> recognize(const Package& package);

}  // namespace imf::native
