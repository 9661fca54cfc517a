#include "server/access_log.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

namespace imf::server {
namespace {

std::string log_line(const Outcome& outcome) {
  using Line = nlohmann::ordered_json;
  const auto known = [](const std::string& text) { return text.empty() ? Line() : Line(text); };
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const Line line{{"time", fmt::format("{:%FT%T}Z", now)},
                  {"client", outcome.client},
                  {"method", known(outcome.method)},
                  {"route", known(outcome.route)},
                  {"model", known(outcome.model)},
                  {"status", outcome.status},
                  {"seconds", std::round(1e6 * outcome.seconds) / 1e6},
                  {"inputs", outcome.inputs},
                  {"input_tokens", outcome.tokens.input},
                  {"output_tokens", outcome.tokens.output},
                  {"request_bytes", outcome.request_bytes},
                  {"response_bytes", outcome.response_bytes}};
  return line.dump(-1, ' ', true, Line::error_handler_t::replace) + "\n";
}

}  // namespace

AccessLog::AccessLog(const Options& options, Log log)
    : path_(options.access_log), log_(std::move(log)) {
  const auto is_log = [&](const std::filesystem::path& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(input, path_, ignored);
  };
  if (path_.extension() == ".zip" || is_log(options.key_file) ||
      is_log(options.load.lexicon.file()) || std::ranges::any_of(options.models, is_log))
    throw UsageError(path_, "`access_log` would write into it; name a file for the log alone");
  open();
}

void AccessLog::open() {
  if (path_.empty() || path_ == "-") return;
  std::FILE* const file = std::fopen(path_.c_str(), "ae");
  if (file == nullptr)
    throw IoError(path_, "cannot write it: " + std::generic_category().message(errno) +
                             "; check `access_log`");
  const std::scoped_lock lock(mutex_);
  file_.reset(file, [](std::FILE* open) { std::ignore = std::fclose(open); });
}

void AccessLog::reopen() try { open(); } catch (const IoError& error) {
  log_(Level::error, error.what());
}

void AccessLog::write(const Outcome& outcome) {
  if (path_.empty()) return;
  const std::string line = log_line(outcome);
  std::unique_lock lock(mutex_);
  // Only the first line waits for a stalled reader. Later lines poll without waiting.
  constexpr int kPatienceMilliseconds = 250;
  pollfd out{.fd = ::fileno(file_ ? file_.get() : stdout), .events = POLLOUT, .revents = 0};
  const bool is_ready = ::poll(&out, 1, lost_lines_ == 0 ? kPatienceMilliseconds : 0) != 0;
  std::string news;
  if (is_ready && ::write(out.fd, line.data(), line.size()) == std::ssize(line)) {
    if (lost_lines_ > 0) news = fmt::format("has lost {} lines", std::exchange(lost_lines_, 0));
  } else if (lost_lines_++ == 0 && is_ready) {
    // A stall is reported only when it is over, since the error log may have the same reader.
    news = "loses lines: " + std::generic_category().message(errno);
  }
  lock.unlock();
  if (!news.empty()) log_(Level::error, "the access log " + news + "; check `access_log`");
}

}  // namespace imf::server
