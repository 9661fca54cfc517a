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
  /// The least by which one of its choices beats all others, in either of two ways to run it.
  /// Negative if the second prefers another.
  float least_lead = INFINITY;
  /// The most by which those two differ on a choice's lead over the first one's second choice.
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

  /// No text is empty.
  [[nodiscard]] virtual std::vector<Agreement> decode(
      const std::vector<std::string>& texts) const = 0;
  /// The graph whose outputs those are.
  [[nodiscard]] virtual std::string graph() const = 0;
  /// That of another graph that runtimes may run, if the zip has one.
  [[nodiscard]] virtual std::optional<Testimony> second_opinion(const std::string& text) const = 0;
};

// Their arguments must outlive the result.
/// Decodes greedily with the KV graph, and holds the plain graph against it.
std::unique_ptr<const Witness> decoders_witness(const Package& package, int threads,
                                                const Progress& progress);
/// Runs the graph on ONNX Runtime, and holds the native engine against it if that knows the zip.
std::unique_ptr<const Witness> plane_witness(const Package& package, int threads,
                                             const Progress& progress);

}  // namespace imf
