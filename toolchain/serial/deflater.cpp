#include "serial/deflater.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "base/cpu.hpp"

namespace imf {
namespace {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const std::uint8_t>;

constexpr std::size_t kBlockBytes = 1 << 18, kLeastBlockBytes = 512, kLargePiece = 4096;
constexpr std::uint32_t kShortestMatch = 4, kLongestMatch = 258, kFarthestMatch = 1 << 15;
constexpr std::size_t kEndOfBlock = 256, kLiteralSymbols = 286, kDistanceSymbols = 30;
/// One less than the format allows, so that four codes fit between two flushes.
constexpr unsigned kLongestCode = 14;

struct Bits {
  std::uint32_t value = 0, count = 0;
};

struct BitWriter {
  void put(Bits bits) {
    held |= std::uint64_t{bits.value} << count;
    count += bits.count;
  }
  /// Makes room for 56 bits. It writes 8 bytes, however few are ready.
  void flush() {
    std::memcpy(out, &held, sizeof held);
    out += count / 8;
    held >>= count & ~7U;
    count %= 8;
  }

  char* out;
  std::uint64_t held;
  unsigned count;
};

/// A symbol that stands for a range of values, and the bits that pick one.
struct RangeSymbol {
  std::uint32_t symbol;
  Bits extra;
};

/// Ranges double in size after every 2^`group_bits` symbols.
RangeSymbol range_symbol(std::uint32_t value, std::uint32_t group_bits) {
  const std::uint32_t extra = std::bit_width(value >> (group_bits + 1));
  return {(extra << group_bits) + (value >> extra), {value & ((1U << extra) - 1), extra}};
}

struct Match {
  std::uint32_t start, length, distance;

  [[nodiscard]] RangeSymbol length_symbol() const {
    if (length == kLongestMatch) return {kLiteralSymbols - 1, {}};
    RangeSymbol coded = range_symbol(length - 3, 2);
    coded.symbol += kEndOfBlock + 1;
    return coded;
  }
  [[nodiscard]] RangeSymbol distance_symbol() const { return range_symbol(distance - 1, 1); }
};

/// Weights look like noise, so the search takes longer strides for as long as it finds nothing.
std::vector<Match> find_matches(Bytes block) {
  constexpr unsigned kHashBits = 13;
  std::vector<std::uint32_t> last_seen(1U << kHashBits);
  const auto word_at = [&](std::uint32_t at) {
    std::uint32_t word = 0;
    std::memcpy(&word, &block[at], sizeof word);
    return word;
  };
  std::vector<Match> matches;
  for (std::uint32_t at = 1, misses = 0; at + kShortestMatch <= block.size();) {
    const std::uint32_t from =
        std::exchange(last_seen[word_at(at) * 0x9e3779b1U >> (32 - kHashBits)], at);
    if (at - from > kFarthestMatch || word_at(from) != word_at(at)) {
      at += 1 + std::min(misses++ / 64, 62U);
      continue;
    }
    const std::size_t most = std::min<std::size_t>(kLongestMatch, block.size() - at);
    std::uint32_t length = kShortestMatch;
    while (length < most && block[from + length] == block[at + length]) ++length;
    matches.push_back({at, length, at - from});
    at += length;
    misses = length > 2 * kShortestMatch ? 0 : misses / 2;
  }
  return matches;
}

/// Calls `literals` for each stretch of the block that no match covers, and `copy` for each match.
template <typename Literals, typename Copy>
void walk(Bytes block, const std::vector<Match>& matches, const Literals& literals,
          const Copy& copy) {
  std::size_t at = 0;
  for (const Match& match : matches) {
    literals(block.subspan(at, match.start - at));
    copy(match);
    at = match.start + match.length;
  }
  literals(block.subspan(at));
}

/// Each symbol's depth in a Huffman tree, or 0 if it never occurs. Ties go to the older node.
std::vector<unsigned> depths_of(const std::vector<std::uint32_t>& counts) {
  using Node = std::pair<std::uint32_t, std::size_t>;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> rarest;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol)
    if (counts[symbol] > 0) rarest.emplace(counts[symbol], symbol);
  std::vector<std::size_t> parents(counts.size());
  while (rarest.size() > 1) {
    Node joined{0, parents.size()};
    for (int child = 0; child < 2; ++child, rarest.pop()) {
      joined.first += rarest.top().first;
      parents[rarest.top().second] = joined.second;
    }
    rarest.push(joined);
    parents.push_back(0);
  }
  std::vector<unsigned> depths(parents.size());
  for (std::size_t node = parents.size(); node-- > 0;)
    if (parents[node] != 0) depths[node] = depths[parents[node]] + 1;
  depths.resize(counts.size());
  return depths;
}

/// A code goes into the stream with its highest bit first.
Bits as_code(std::uint32_t code, std::uint32_t length) {
  Bits reversed{0, length};
  for (; length > 0; --length, code >>= 1U) reversed.value = reversed.value << 1U | (code & 1U);
  return reversed;
}

std::vector<Bits> huffman_codes(std::vector<std::uint32_t> counts) {
  // Some readers refuse a tree with fewer than two leaves.
  for (const int symbol : {0, 1}) counts[symbol] = std::max(counts[symbol], 1U);
  std::vector<unsigned> depths = depths_of(counts);
  for (std::uint32_t least = 2; std::ranges::max(depths) > kLongestCode; least *= 2) {
    for (std::uint32_t& count : counts) count = count > 0 ? std::max(count, least) : 0;
    depths = depths_of(counts);
  }
  std::vector<Bits> codes(counts.size());
  for (std::uint32_t length = 1, code = 0; length <= kLongestCode; ++length, code *= 2) {
    for (std::size_t symbol = 0; symbol < codes.size(); ++symbol)
      if (depths[symbol] == length) codes[symbol] = as_code(code++, length);
  }
  return codes;
}

struct Codes {
  std::vector<Bits> literals, distances;
  std::uint64_t bits = 0;  ///< That the block takes in them.
};

Codes codes_for(Bytes block, const std::vector<Match>& matches) {
  std::vector<std::uint32_t> literals(kLiteralSymbols), distances(kDistanceSymbols);
  std::uint64_t bits = 0;
  // Neighbouring bytes are counted in separate tables, so that increments for equal bytes do not
  // wait for each other.
  std::array<std::array<std::uint32_t, 256>, 4> tables{};
  walk(
      block, matches,
      [&](Bytes bytes) {
        for (; bytes.size() >= tables.size(); bytes = bytes.subspan(tables.size()))
          for (std::size_t i = 0; i < tables.size(); ++i) ++tables[i][bytes[i]];
        for (const std::uint8_t byte : bytes) ++literals[byte];
      },
      [&](const Match& match) {
        ++literals[match.length_symbol().symbol];
        ++distances[match.distance_symbol().symbol];
        bits += match.length_symbol().extra.count + match.distance_symbol().extra.count;
      });
  for (const auto& table : tables)
    for (std::size_t byte = 0; byte < table.size(); ++byte) literals[byte] += table[byte];
  literals[kEndOfBlock] = 1;
  Codes codes{huffman_codes(literals), huffman_codes(distances), bits};
  for (std::size_t i = 0; i < literals.size(); ++i)
    codes.bits += literals[i] * codes.literals[i].count;
  for (std::size_t i = 0; i < distances.size(); ++i)
    codes.bits += distances[i] * codes.distances[i].count;
  return codes;
}

/// Weights on a coarse grid repeat by chance, and such matches cost more than they save.
Codes best_codes(Bytes block, std::vector<Match>& matches) {
  constexpr std::size_t kBytesForEachRareMatch = 1024;
  Codes codes = codes_for(block, matches);
  if (matches.size() < block.size() / kBytesForEachRareMatch) return codes;
  Codes plain = codes_for(block, {});
  if (codes.bits < plain.bits) return codes;
  matches.clear();
  return plain;
}

/// Gives every code's length in 4 bits, with none of the format's ways to repeat one.
void write_header(BitWriter& writer, const Codes& codes, bool is_last) {
  constexpr std::uint32_t kOwnCodes = 2, kLengthSymbols = 19, kRepeatSymbols = 3;
  writer.put({is_last ? 1U : 0U, 1});
  writer.put({kOwnCodes, 2});
  writer.put({kLiteralSymbols - 257, 5});
  writer.put({kDistanceSymbols - 1, 5});
  writer.put({kLengthSymbols - 4, 4});
  for (std::uint32_t i = 0; i < kLengthSymbols; ++i, writer.flush())
    writer.put({i < kRepeatSymbols ? 0U : 4U, 3});
  for (const std::vector<Bits>* tree : {&codes.literals, &codes.distances}) {
    for (const Bits& code : *tree) {
      writer.put(as_code(code.count, 4));
      writer.flush();
    }
  }
}

// The writer is passed by value, so that it stays in registers.
BitWriter write_symbols(BitWriter writer, Bytes block, const std::vector<Match>& matches,
                        const Codes& codes) {
  const Bits* const literals = codes.literals.data();
  const auto put = [&](const Bits* tree, RangeSymbol coded) {
    writer.put(tree[coded.symbol]);
    writer.put(coded.extra);
    writer.flush();
  };
  walk(
      block, matches,
      [&](Bytes bytes) {
        for (; bytes.size() >= 4; bytes = bytes.subspan(4), writer.flush())
          for (std::size_t i = 0; i < 4; ++i) writer.put(literals[bytes[i]]);
        for (const std::uint8_t byte : bytes) put(literals, {byte, {}});
      },
      [&](const Match& match) {
        put(literals, match.length_symbol());
        put(codes.distances.data(), match.distance_symbol());
      });
  put(literals, {kEndOfBlock, {}});
  return writer;
}

}  // namespace

Deflater::Deflater(std::function<std::string_view()> input, bool pieces_differ)
    : input_(std::move(input)), pieces_differ_(pieces_differ) {}

void Deflater::fill_block() {
  block_.clear();
  while (block_.size() < kBlockBytes && !has_ended_) {
    if (unread_.empty()) {
      const bool was_large = is_large_piece_;
      unread_ = input_();
      has_ended_ = unread_.empty();
      is_large_piece_ = pieces_differ_ && unread_.size() >= kLargePiece;
      if ((was_large || is_large_piece_) && block_.size() >= kLeastBlockBytes) return;
    }
    const std::string_view taken = unread_.substr(0, kBlockBytes - block_.size());
    block_ += taken;
    unread_.remove_prefix(taken.size());
  }
}

std::string_view Deflater::next() {
  constexpr std::size_t kMostHeaderBytes = 256;
  if (has_ended_) return {};
  fill_block();
  const Bytes block(reinterpret_cast<const std::uint8_t*>(block_.data()), block_.size());
  crc_ = crc32_gzip_refl(crc_, block.data(), block.size());
  output_.resize(2 * block.size() + kMostHeaderBytes);

  BitWriter writer{output_.data(), loose_bits_, loose_count_};
  vectorized([&] {
    std::vector<Match> matches = find_matches(block);
    const Codes codes = best_codes(block, matches);
    write_header(writer, codes, has_ended_);
    writer = write_symbols(writer, block, matches, codes);
  });
  if (has_ended_) {
    writer.put({0, 7});
    writer.flush();
  }
  loose_bits_ = writer.held;
  loose_count_ = writer.count;
  return {output_.data(), writer.out};
}

}  // namespace imf
