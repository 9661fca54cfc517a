// Raw deflate streams through ISA-L, which inflates weights several times faster than zlib.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

struct inflate_state;

namespace imf {

class Inflater {
 public:
  /// Fills some of its argument with deflated bytes, and returns their count: 0 at the end.
  using Source = std::function<std::size_t(std::span<char>)>;

  explicit Inflater(Source source);
  ~Inflater();

  /// How much of `out` it has filled: 0 at the end, and nothing if the stream is bad or cut off.
  std::optional<std::size_t> read(std::span<char> out);
  /// Of all that it has given.
  [[nodiscard]] std::uint32_t crc() const;

 private:
  Source source_;
  std::vector<char> deflated_;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace imf
