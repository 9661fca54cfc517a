// Inflating and checksums, which take most of a load's time. A caller may supply faster codecs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/sha256.hpp"

namespace imf {

/// Fills some of its argument with a stream's next bytes, and returns their count: 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;
/// Like a ByteSource, but it returns nothing if its raw deflate stream is bad or cut off.
using Inflater = std::function<std::optional<std::size_t>(std::span<char>)>;

struct Codecs {
  Inflater (*inflater)(ByteSource deflated);
  std::uint32_t (*crc)(std::uint32_t crc, std::string_view bytes);
  std::unique_ptr<Hash> (*sha256)();
};

/// These codecs use zlib, as the format's other runtimes do, so use them to validate a zip.
const Codecs& portable_codecs();

}  // namespace imf
