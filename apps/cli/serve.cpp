#include <memory>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "flags.hpp"
#include "server/server.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

int serve(server::Options& options) {
#ifdef __GLIBC__
  // Connections take turns at running the engine, and a heap for each would keep and fault in its
  // own pages.
  ::mallopt(M_ARENA_MAX, 1);
#endif
  options.load.progress = progress_bar();
  server::Server server(options,
                        [](const std::string& failure) { report("error", with_flags(failure)); });
  warn(server.warnings());
  std::string lines = "listening on " + server.url();
  for (const auto& [name, model] : server.models())
    lines += fmt::format("\n  {} ({} engine)", printable(name), model.engine());
  catch_signals();
  say(lines);
  flush_output();
  server.run(has_caught_signal);
  return 0;
}

}  // namespace

Action serve_command(Command& command) {
  const auto args = std::make_shared<server::Options>();
  command.describe("Serve models over HTTP, with a page to try them on",
                   "imf serve khm-latn-1.0-int8.zip --port 8000");
  command.add({"zip", "ZIP", "Zips, or model ids from the index", Need::required}, args->models);
  command.add({"--host", "ADDRESS", "Any but loopback needs a key (default: 127.0.0.1)"},
              args->host);
  command.on({"--port", "N", "0 is any free one (default: 8000)"}, [=](const std::string& text) {
    args->port = static_cast<int>(parse_number("--port", text, UINT16_MAX));
  });
  command.add(
      {"--key-file", "FILE", "Holds the key that clients must send (default: $IMF_API_KEY)"},
      args->key_file);
  command.on({"--lexicon", "FILE", std::string(find_decoding_option("lexicon")->help)},
             [=](const std::string& text) { args->load.lexicon = lexicon_named(text); });
  add_loading(command, args->load);
  return [=] { return serve(*args); };
}

}  // namespace imf::cli
