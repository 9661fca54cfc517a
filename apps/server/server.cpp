#include "server/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "imf/inputs.hpp"
#include "present/present.hpp"

namespace imf::server {
namespace {

std::string without_spaces_around(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

std::string read_key(const Options& options) {
  const std::filesystem::path& file = options.key_file;
  std::string text = options.key, source = "the key";
  if (!file.empty()) {
    if (!text.empty()) throw UsageError("there is a key already; leave out `key_file`");
    InputReader reader({.paths = {file}, .format = DataFormat::lines});
    while (const std::optional<Input> line = reader.next()) text += line->text + "\n";
    source = file;
  } else if (const char* variable = std::getenv("IMF_API_KEY");
             text.empty() && variable != nullptr) {
    text = variable;
    source = "IMF_API_KEY";
  }
  std::string key = without_spaces_around(text);
  // A header carries nothing else unharmed.
  if ((key.empty() && !(file.empty() && options.key.empty())) ||
      !std::ranges::all_of(key, [](char c) { return c >= ' ' && c <= '~'; }))
    throw InputError(source, "must hold the key alone, as one line of ASCII");
  if (key.empty() && !is_loopback(options.host)) {
    throw UsageError(fmt::format(
        "other machines could reach '{}', so it needs a key; give `key_file`, or set IMF_API_KEY",
        options.host));
  }
  return key;
}

/// A model from the index keeps the id that it was asked for by, and a zip has the id in it. Zips
/// that share one, such as two precisions, go by their file names.
std::vector<ServedModel> load_models(const Options& options) {
  std::vector<ServedModel> models;
  std::vector<std::string> ids;
  ModelOptions load = options.load;
  load.share_batches = true;
  for (const std::string& given : options.models) {
    const Model model(given, load);
    std::error_code ignored;
    ids.push_back(std::filesystem::is_regular_file(given, ignored) ? model.id() : given);
    models.push_back({ids.back(), model});
  }
  for (std::size_t i = 0; i < models.size(); ++i) {
    const std::filesystem::path given = options.models[i];
    if (ids[i].empty() || (std::ranges::count(ids, ids[i]) > 1 && given != ids[i]))
      models[i].name = given.stem();
    if (std::ranges::count(models.begin(), models.begin() + i, models[i].name, &ServedModel::name) >
        0)
      throw UsageError(fmt::format(
          "two models would be called '{}'; leave one out, or rename its zip", models[i].name));
  }
  return models;
}

}  // namespace

Server::Server(const Options& options, std::function<void(const std::string&)> log)
    : key_(read_key(options)),
      http_(options.host, options.port),
      models_(load_models(options)),
      service_(models_, key_, std::move(log)) {
  for (const ServedModel& served : models_) {  // Any client may ask for beams.
    std::ranges::copy(present::warnings_of(served.model, /*uses_scores=*/true),
                      std::back_inserter(warnings_));
  }
}

void Server::run(const std::function<bool()>& should_stop) {
  http_.run([&](const Request& request) { return service_.answer(request); }, should_stop);
}

}  // namespace imf::server
