#include <memory>

#include "command.hpp"
#include "imf/registry.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action index_command(Command& command) {
  const auto options = std::make_shared<IndexOptions>();
  command.describe("Write or update the runtimes' models.yaml from a folder's zips",
                   "imf index release --base-url https://example.org/models");
  command.add({"folder", "DIR", "The folder with the zips, at any depth", Need::required},
              options->folder);
  command.add({"--base-url", "URL", "Where the folder will be served, with its subfolders"},
              options->base_url);
  command.add({"--url", "TEMPLATE",
               "In place of --base-url: each file's URL, with {file} for its name, {id} for its "
               "model's id and {key} for its zip's key in the index"},
              options->url);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    const IndexResult result = write_index(*options);
    warn(result.warnings);
    for (const std::string& key : result.keys) say("indexed " + key);
    say("wrote " + result.path.string());
    return 0;
  };
}

}  // namespace imf::cli
