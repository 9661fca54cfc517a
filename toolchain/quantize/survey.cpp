#include "quantize/survey.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/cpu.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "system/digest.hpp"

namespace imf {
namespace {

// Each thread holds a tensor or two, so this bounds memory on machines with many cores.
constexpr int kMostThreads = 4;

// Compares magnitudes as integers, which vectorizes, and which ranks NaN above infinity.
float largest_magnitude(const std::vector<float>& values) {
  std::uint32_t largest = 0;
  for (const float value : values) {
    largest = std::max(largest, std::bit_cast<std::uint32_t>(value) & 0x7fffffffU);
  }
  return std::bit_cast<float>(largest);
}

// The lanes fix the order of the additions, so the sum is the same on every machine.
double sum_of_squares(std::span<const float> values) {
  constexpr std::size_t kLanes = 16;
  std::array<double, kLanes> lanes{};
  std::size_t at = 0;
  for (; at + kLanes <= values.size(); at += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes[lane] += static_cast<double>(values[at + lane]) * values[at + lane];
    }
  }
  double sum = 0;
  for (; at < values.size(); ++at) sum += static_cast<double>(values[at]) * values[at];
  for (const double lane : lanes) sum += lane;
  return sum;
}

TensorStats measure(const TensorSpec& spec, const std::vector<float>& values) {
  TensorStats stats{.largest = largest_magnitude(values), .row_norms = {}, .column_norms = {}};
  std::vector<double> column_squares(spec.columns());
  for (std::int64_t row = 0; row < spec.rows(); ++row) {
    const auto line = std::span(values).subspan(row * spec.columns(), spec.columns());
    stats.row_norms.push_back(static_cast<float>(std::sqrt(sum_of_squares(line))));
    for (std::size_t column = 0; column < line.size(); ++column) {
      column_squares[column] += static_cast<double>(line[column]) * line[column];
    }
  }
  for (const double square : column_squares) {
    stats.column_norms.push_back(static_cast<float>(std::sqrt(square)));
  }
  return stats;
}

std::string describe_settings(const Config& config) {
  std::string prefix;
  for (const int id : config.prefix_ids) prefix += fmt::format(" {}", id);
  return fmt::format("imf-weights-1 {} {} {:08x} {} {:d} {} {:d}{}\n", config.num_heads,
                     config.max_distance, std::bit_cast<std::uint32_t>(config.epsilon),
                     to_string(config.activation), config.scaled_output, config.start_token,
                     config.input_eos, prefix);
}

}  // namespace

Survey survey_weights(const WeightSource& weights, int threads, const Progress& progress) {
  const std::vector<TensorSpec>& specs = weights.layout().tensors;
  std::uint64_t total = 0;
  for (const TensorSpec& spec : specs) total += spec.count();
  Meter meter(progress, "checking weights", total);

  std::vector<TensorStats> stats(specs.size());
  std::map<std::string, std::string> lines;
  for (const TensorSpec& spec : specs) lines[spec.name] = {};
  parallel_for(specs.size(), std::min(thread_count(threads), kMostThreads), meter,
               [&](std::size_t i) {
                 const TensorSpec& spec = specs[i];
                 const std::vector<float> values = weights.read(spec);
                 stats[i] = vectorized([&] { return measure(spec, values); });
                 if (!std::isfinite(stats[i].largest)) {
                   refuse(weights.name(),
                          "{} holds NaN or infinity; export a checkpoint from before "
                          "training diverged",
                          weights.storage(spec).name);
                 }
                 lines.at(spec.name) = fmt::format(
                     "{} {} {}\n", spec.name, fmt::join(spec.shape, "x"), sha256(bytes_of(values)));
                 meter.advance(spec.count());
               });

  Survey survey;
  Digest digest;
  digest.update(describe_settings(weights.config()));
  for (const auto& [name, line] : lines) digest.update(line);
  survey.computed_digest = digest.hex();
  survey.digest =
      weights.inherited_digest().empty() ? survey.computed_digest : weights.inherited_digest();
  for (std::size_t i = 0; i < specs.size(); ++i)
    survey.tensors[specs[i].name] = std::move(stats[i]);
  return survey;
}

Survey blank_survey(const Layout& layout) {
  Survey survey{.digest = std::string(kSha256Digits, '0'), .tensors = {}};
  for (const TensorSpec& spec : layout.tensors) {
    survey.tensors[spec.name] = {.largest = 1,
                                 .row_norms = std::vector<float>(spec.rows(), 1),
                                 .column_norms = std::vector<float>(spec.columns(), 1)};
  }
  return survey;
}

}  // namespace imf
