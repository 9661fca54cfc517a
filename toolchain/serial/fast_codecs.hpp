#pragma once

#include "archive/codecs.hpp"

namespace imf {

/// These use OpenSSL, and ISA-L, whose assembly inflates weights about 1.4 times as fast as zlib.
const Codecs& fast_codecs();

}  // namespace imf
