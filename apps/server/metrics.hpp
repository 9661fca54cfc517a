// The counts behind GET /metrics, in Prometheus's text format.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "server/models.hpp"
#include "server/outcome.hpp"

namespace imf::server {

/// It is thread-safe.
class Metrics {
 public:
  void count(const Outcome& outcome);
  [[nodiscard]] std::string text(const std::vector<ServedModel>& models);

 private:
  static constexpr std::array kBucketSeconds{0.005, 0.01, 0.025, 0.05, 0.1,  0.25, 0.5,
                                             1.0,   2.5,  5.0,   10.0, 30.0, 60.0, 300.0};

  struct OfModel {
    std::size_t errors = 0, answers = 0;
    std::array<std::size_t, kBucketSeconds.size()> answers_within{};
    double seconds = 0;
    TokenCounts tokens;
  };

  std::mutex mutex_;
  /// By model, route and status.
  std::map<std::tuple<std::string, std::string, int>, std::size_t> requests_;
  std::map<std::string, OfModel> models_;  ///< The empty name is for requests without a model.
};

}  // namespace imf::server
