#include <memory>

#include "command.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action fixture_command(Command& command) {
  const auto options = std::make_shared<FixtureOptions>();
  command.describe("Write a random checkpoint, for tests and benchmarks",
                   "imf fixture --out fixture --shape byt5-small");
  command.add({"--out", "DIR", "The folder to write", Need::required}, options->out);
  command.on({"--seed", "N", "The random seed (default: 42)"}, [=](const std::string& text) {
    options->seed = parse_number("--seed", text, UINT64_MAX);
  });
  command.add({"--shape", "SHAPE", "tiny (default), byt5-small, byt5-base or byt5-large"},
              options->shape);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    write_fixture(*options);
    say("wrote " + options->out.string());
    return 0;
  };
}

}  // namespace imf::cli
