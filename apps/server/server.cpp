#include "server/server.hpp"

#include <algorithm>
#include <chrono>

#include "present/present.hpp"
#include "server/process.hpp"

namespace imf::server {
namespace {

// After work that frees much memory, free memory is released once a second, this many times. One
// release is not enough, since a large response or a replaced model is held a little longer.
constexpr int kReleases = 3;

}  // namespace

Server::Server(const Options& options, const Log& log)
    : log_(log),
      access_(options),
      access_log_(options, log),
      http_(options.host, options.port),
      models_(options),
      service_(access_, models_, log) {}

std::vector<std::string> Server::warnings() const {
  std::vector<std::string> all;
  for (const ServedModel& served : models()) {  // Any client may ask for beams.
    std::ranges::copy(present::warnings_of(served.model, /*uses_scores=*/true),
                      std::back_inserter(all));
  }
  return all;
}

Response Server::answer(Request& request) {
  constexpr std::size_t kLargeBytes = 16384;
  Outcome outcome;
  Response response = service_.answer(request, outcome);
  access_log_.write(outcome);
  if (outcome.request_bytes > kLargeBytes || outcome.seconds > 1) releases_due_ = kReleases;
  return response;
}

void Server::run(const std::function<bool()>& should_stop) {
  using std::chrono::steady_clock;
  http_.run([this](Request& request) { return answer(request); },
            [&, next = steady_clock::now()]() mutable {
              if (releases_due_ > 0 && steady_clock::now() >= next) {
                --releases_due_;
                release_free_memory();
                next = steady_clock::now() + std::chrono::seconds(1);
              }
              return should_stop();
            });
}

bool Server::reload(const Progress& progress) {
  access_log_.reopen();
  const bool is_whole = models_.reload(log_, progress);
  releases_due_ = kReleases;
  return is_whole;
}

}  // namespace imf::server
