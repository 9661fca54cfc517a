#pragma once

#include "archive/codecs.hpp"

namespace imf {

/// Through ISA-L, whose assembly inflates weights about 1.4 times as fast as zlib, and OpenSSL.
const Codecs& fast_codecs();

}  // namespace imf
