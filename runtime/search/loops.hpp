// Noticing that an output has begun to repeat itself.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace imf {

/// An output loops if much of its end is one piece, over and over, unless the input repeats too.
class LoopWatch {
 public:
  /// `input` must outlive it.
  explicit LoopWatch(std::string_view input) : input_(input) {}

  /// If the tokens end in a loop, returns the length up to the end of its first repetition.
  std::optional<std::size_t> first_round(std::span<const int> tokens);
  /// Whether `first_round` would have found a loop while these tokens were written.
  bool would_stop(std::span<const int> tokens);
  /// How many of the tokens are final, since no later loop can cut them off.
  static std::size_t safe_length(std::span<const int> tokens);

 private:
  /// A stretch of the input that repeats. Its length is in letters.
  struct Repeat {
    double rounds = 0;
    std::size_t length = 0;
  };

  /// The most repetitions of any input repeat that could explain an output repeat of `bytes`.
  double rounds_in_input(std::size_t bytes);

  std::string_view input_;
  std::vector<Repeat> repeats_;
  bool has_repeats_ = false;  ///< The repeats are found only once an output seems to loop.
};

}  // namespace imf
