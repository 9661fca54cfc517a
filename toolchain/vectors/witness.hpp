// What a zip writes for the inputs of conformance vectors, and how surely.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gate/evidence.hpp"
#include "package/package.hpp"

namespace imf {

struct Agreement {
  Output output;
  /// The smallest margin by which a chosen token beats all others, in either of two ways to run the
  /// zip. It is negative if the second way prefers another token.
  float least_lead = INFINITY;
  /// The most by which the two ways differ on a chosen token's lead over the first way's runner-up.
  float largest_shift = 0;
  bool runs_away = false;  ///< It loops, or never ends.
  bool has_tied_vote = false;
};

/// A graph, and what it writes.
struct Testimony {
  std::string graph, output;
};

class Witness {
 public:
  virtual ~Witness() = default;

  /// No text may be empty.
  [[nodiscard]] virtual std::vector<Agreement> decode(
      const std::vector<std::string>& texts) const = 0;
  /// Names the graph whose outputs `decode` returns.
  [[nodiscard]] virtual std::string graph() const = 0;
  /// Returns the output of another graph that runtimes may run, if the zip has one.
  [[nodiscard]] virtual std::optional<Testimony> second_opinion(const std::string& text) const = 0;
};

// Decodes greedily with the KV graph, and compares the plain graph with it. Here and below, the
// arguments must outlive the result.
std::unique_ptr<const Witness> decoders_witness(const Package& package, int threads,
                                                const Progress& progress);
/// Runs the graph on ONNX Runtime, and compares the native engine with it if that engine can run
/// the zip.
std::unique_ptr<const Witness> plane_witness(const Package& package, int threads,
                                             const Progress& progress);

}  // namespace imf
