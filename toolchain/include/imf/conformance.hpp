// Conformance vectors: inputs with the outputs that every runtime must give for them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "imf/common.hpp"
#include "imf/inputs.hpp"

namespace imf {

struct ConformanceOptions {
  std::filesystem::path zip{};
  DataFile inputs{};
  std::filesystem::path out{};
  /// The zip's key in the index. If empty, it is the zip's id, followed by any precision but fp32.
  std::string id{};
  std::size_t limit = 0;  ///< Use only the first inputs. 0: all.
  int threads = 0;
  Progress progress{};
};

struct ConformanceResult {
  std::size_t vectors = 0;
  double margin = 0;  ///< Each token beats the next best by this much, in both graphs.
  // These count the inputs that were left out, by reason.
  std::size_t near_ties = 0;
  std::size_t runaways = 0;  ///< The output loops or never ends, or holds an id that is no byte.
  std::size_t repeats = 0;   ///< The input is empty, or came before.
  /// The votes of a character's bytes tie, and plane runtimes break such ties differently.
  std::size_t tied_votes = 0;
  /// The input exceeds a plane model's window, and not every runtime splits it.
  std::size_t too_long = 0;
  std::vector<std::string> warnings;
  [[nodiscard]] std::size_t left_out() const {
    return near_ties + runaways + repeats + tied_votes + too_long;
  }
};

/// Writes conformance vectors for a zip. Throws InputError if no input gives a safe vector.
IMF_API ConformanceResult write_conformance(const ConformanceOptions& options);

struct ConformanceCheckOptions {
  std::filesystem::path zip{};
  std::filesystem::path vectors{};
  int threads = 0;
  Progress progress{};
};

struct ConformanceCheck {
  std::size_t vectors = 0;
  std::vector<std::string> failures;  ///< One for each vector that a decoder graph gets wrong.
  std::vector<std::string> warnings;
  [[nodiscard]] bool passed() const { return failures.empty(); }
};

IMF_API ConformanceCheck check_conformance(const ConformanceCheckOptions& options);

}  // namespace imf
