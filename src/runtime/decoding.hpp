// Sequences that are decoded in step, whichever decoder and exporter they come from.
#pragma once

#include <span>
#include <vector>

#include "runtime/engine.hpp"

namespace imf {

class Decoding {
 public:
  /// One sequence for each of the `rows` rows of `source`.
  Decoding(const Engine& engine, Tensor source, std::size_t rows);

  /// Feeds each sequence one token, and returns its next logits, valid until the next call.
  std::vector<std::span<const float>> step(const Tokens& tokens);
  /// Goes on with these sequences. One may be named several times.
  void keep(const std::vector<std::size_t>& sequences);

 private:
  /// Sequences that share a call. Unless the engine can batch, each has its own group.
  struct Group {
    Tensor source;
    std::vector<std::size_t> origins;  // Which original row each row of `source` is.
    std::vector<Tokens> prefixes;      // What the next call is fed.
    DecoderGraph::Result last;
    std::vector<float> logits;  // [rows, vocab]: each row's newest, at the checkpoint's scale.
  };

  const Engine& engine_;
  std::vector<Group> groups_;
};

}  // namespace imf
