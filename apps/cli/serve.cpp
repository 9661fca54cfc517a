#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <memory>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "flags.hpp"
#include "server/server.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

std::atomic<bool> has_hangup = false;

void prepare_process() {
#ifdef __GLIBC__
  // Connections take turns at running the engine, and a malloc arena for each would keep and fault
  // in its own pages.
  ::mallopt(M_ARENA_MAX, 1);
#endif
  // Some systems start a program with fewer descriptors than the connections need.
  constexpr rlim_t kDescriptors = 1024;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < kDescriptors) {
    limit.rlim_cur = std::min(kDescriptors, limit.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
  std::ignore = std::signal(SIGHUP, [](int) { has_hangup = true; });
  // The reader of the log may close its pipe.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
}

void log_event(server::Level level, const std::string& message) {
  constexpr std::array kLabels{"note", "warning", "error"};
  report(kLabels.at(static_cast<std::size_t>(level)), with_flags(message));
}

/// Reloads on this thread while another accepts connections.
void run_and_reload(server::Server& server, bool has_terminal) {
  auto running = std::async(std::launch::async, [&] { server.run(has_caught_signal); });
  const auto until_stopped = [](auto&&...) {
    if (has_caught_signal()) throw Interrupted(SIGTERM);
  };
  while (running.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (!has_hangup.exchange(false) || has_caught_signal()) continue;
    // A terminal that closes also sends SIGHUP, and nobody could then stop the server.
    if (has_terminal && ::isatty(STDERR_FILENO) == 0) std::ignore = std::raise(SIGTERM);
    try {
      server.reload(until_stopped);
    } catch (const Interrupted&) {
      break;
    }
  }
  running.get();
}

int serve(server::Options& options) {
  prepare_process();
  const bool has_terminal = ::isatty(STDERR_FILENO) != 0;
  options.load.progress = progress_bar();
  server::Server server(options, log_event);
  warn(server.warnings());
  std::string lines = "listening on " + server.url();
  for (const server::ServedModel& served : server.models())
    lines += fmt::format("\n  {} ({} engine)", printable(served.name), served.model.engine());
  catch_signals();
  say(lines);
  flush_output();
  run_and_reload(server, has_terminal);
  return 0;
}

}  // namespace

Action serve_command(Command& command) {
  const auto args = std::make_shared<server::Options>();
  command.describe("Serve models over HTTP, with a page to try them on",
                   "imf serve khm-latn-1.0-int8.zip --port 8000");
  command.add({"zip", "ZIP", "Zips, or model ids from the index", Need::required}, args->models);
  command.add({"--host", "ADDRESS",
               "The address to listen on; any but loopback needs a key (default: 127.0.0.1)"},
              args->host);
  command.on({"--port", "N", "The port, or 0 for any free one (default: 8000)"},
             [=](const std::string& text) {
               args->port = static_cast<int>(parse_number("--port", text, UINT16_MAX));
             });
  command.add(
      {"--key-file", "FILE", "A file with the key that clients must send (default: $IMF_API_KEY)"},
      args->key_file);
  command.add({"--allow-origin", "ORIGIN", "Let pages of this origin call it; may be repeated"},
              args->allow_origin);
  command.add({.name = "--access-log",
               .kind = "[FILE]",
               .help = "Write a line of JSON for each request (default FILE: standard output)",
               .alone = "-"},
              args->access_log);
  command.on({"--lexicon", "FILE", std::string(find_decoding_option("lexicon")->help)},
             [=](const std::string& text) { args->load.lexicon = lexicon_named(text); });
  add_loading(command, args->load);
  return [=] { return serve(*args); };
}

}  // namespace imf::cli
