#include "imf/publish.hpp"

#include <fmt/format.h>

#include <memory>

#include "command.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action publish_command(Command& command) {
  const auto options = std::make_shared<PublishOptions>();
  command.describe("Upload a folder's zips and an index to GitHub Releases or the Hugging Face hub",
                   "imf publish release --github my-team/models --dry-run");
  command.add({"folder", "DIR", "The folder with the zips, at any depth", Need::required},
              options->folder);
  command.add({"--github", "OWNER/REPO", "Make a release there for each model, through gh"},
              options->github);
  command.add({"--hub", "ORG", "Make a repository there for each zip, through hf"}, options->hub);
  command.add_switch("--dry-run", "Print what would be uploaded, and change nothing",
                     options->dry_run);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    const PublishResult result = publish(*options);
    warn(result.warnings);
    for (const PublishedFile& file : result.files)
      say(fmt::format("{:<12}  {}", to_string(file.status), file.url));
    for (const std::string& url : result.indexes)
      say(fmt::format("the index {} {}", options->dry_run ? "would be" : "is", url));
    return 0;
  };
}

}  // namespace imf::cli
