#include <algorithm>
#include <cstdlib>
#include <memory>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "flags.hpp"
#include "server/service.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

struct ServeArguments {
  std::vector<std::string> models;
  std::string host = "127.0.0.1";
  int port = 8000;
  std::filesystem::path key_file;
  ModelOptions load;
};

std::string without_spaces_around(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

std::string read_key(const std::filesystem::path& file) {
  const char* variable = std::getenv("IMF_API_KEY");
  std::string text = file.empty() && variable != nullptr ? variable : "";
  if (!file.empty()) {
    InputReader reader({.path = file, .format = DataFormat::lines});
    while (const std::optional<Input> line = reader.next()) text += line->text + "\n";
  }
  std::string key = without_spaces_around(text);
  // A header carries nothing else unharmed.
  if ((key.empty() && !file.empty()) ||
      !std::ranges::all_of(key, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw InputError(file.empty() ? "IMF_API_KEY" : file.string(),
                     "must hold the key alone, as one line of ASCII");
  }
  return key;
}

/// A model from the index keeps the id that it was asked for by, and a zip has the id in it. Zips
/// that share one, such as two precisions, go by their file names.
std::vector<server::ServedModel> load_models(const ServeArguments& args) {
  std::vector<server::ServedModel> models;
  std::vector<std::string> ids;
  for (const std::string& given : args.models) {
    const Model model(given, args.load);
    warn(model.warnings());
    warn(model.score_warnings());  // Any client may ask for beams.
    std::error_code ignored;
    ids.push_back(std::filesystem::is_regular_file(given, ignored) ? model.id() : given);
    models.push_back({ids.back(), model});
  }
  for (std::size_t i = 0; i < models.size(); ++i) {
    const std::filesystem::path given = args.models[i];
    if (ids[i].empty() || (std::ranges::count(ids, ids[i]) > 1 && given != ids[i]))
      models[i].name = given.stem();
    if (std::ranges::count(models.begin(), models.begin() + i, models[i].name,
                           &server::ServedModel::name) > 0)
      throw UsageError(fmt::format(
          "two models would be called '{}'; leave one out, or rename its zip", models[i].name));
  }
  return models;
}

int serve(ServeArguments& args) {
  const std::string key = read_key(args.key_file);
  if (key.empty() && !server::is_loopback(args.host)) {
    throw UsageError(fmt::format(
        "other machines could reach '{}', so it needs a key; give --key-file, or set IMF_API_KEY",
        args.host));
  }
#ifdef __GLIBC__
  // Connections take turns at running the engine, and a heap for each would keep and fault in its
  // own pages.
  ::mallopt(M_ARENA_MAX, 1);
#endif
  server::HttpServer http(args.host, args.port);
  args.load.progress = progress_bar();
  args.load.share_batches = true;
  std::vector<server::ServedModel> models = load_models(args);
  std::string lines = "listening on " + http.url();
  for (const auto& [name, model] : models)
    lines += fmt::format("\n  {} ({} engine)", printable(name), model.engine());
  server::Service service(std::move(models), key,
                          [](const std::string& failure) { report("error", with_flags(failure)); });
  catch_signals();
  say(lines);
  flush_output();
  http.run([&](const server::Request& request) { return service.answer(request); },
           has_caught_signal);
  return 0;
}

}  // namespace

Action serve_command(Command& command) {
  const auto args = std::make_shared<ServeArguments>();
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
  add_loading(command, args->load);
  return [=] { return serve(*args); };
}

}  // namespace imf::cli
