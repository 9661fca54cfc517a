#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {

Action pack_command(Command& command) {
  const auto options = std::make_shared<PackOptions>();
  command.describe("Pack existing ONNX graphs into a zip, and compute their digests",
                   "imf pack --source graphs --metadata metadata.yaml --out khm-latn-1.0-fp32.zip");
  command.add({"--source", "DIR_OR_ZIP", "Where the graphs are", Need::required}, options->source);
  command.add({"--metadata", "YAML", "The model's metadata", Need::required}, options->metadata);
  command.add({"--out", "ZIP", "The zip to write, or - for standard output", Need::required},
              options->out);
  command.add({"--readme", "FILE", "The README (default: the source's, or a generated one)"},
              options->readme);
  add_compress(command, options->compression);
  command.add_switch("--force", "Replace a gated zip, and lose its parity record", options->force);
  return [=] {
    options->progress = progress_bar();
    unwind_on_signals();
    warn(pack(*options));
    say_wrote(options->out);
    return 0;
  };
}

}  // namespace imf::cli
