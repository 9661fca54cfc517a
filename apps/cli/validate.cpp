#include <memory>

#include "flags.hpp"
#include "json.hpp"

namespace imf::cli {

Action validate_command(Command& command) {
  struct Arguments {
    std::string zip;
    bool strict = false, json = false;
  };
  const auto args = std::make_shared<Arguments>();
  command.describe("List every fault of a zip", "imf validate khm-latn-1.0-fp32.zip --strict");
  command.add({"zip", "ZIP", "The zip to check", Need::required}, args->zip);
  command.add_switch("--strict", "Also ask for what a release needs: a licence, metrics and parity",
                     args->strict);
  command.add_switch("--json", "Print JSON", args->json);
  return [=] {
    Validation result = validate(args->zip, args->strict, progress_bar());
    result = {with_flags(result.errors), with_flags(result.warnings)};
    if (args->json) {
      say_json({{"zip", args->zip},
                {"ok", result.ok()},
                {"strict", args->strict},
                {"errors", result.errors},
                {"warnings", result.warnings}});
    } else {
      for (const std::string& warning : result.warnings)
        report("warning", args->zip + ": " + warning);
      for (const std::string& error : result.errors) report("error", args->zip + ": " + error);
      say(fmt::format("{}: {} ({}validation)", args->zip, result.ok() ? "OK" : "FAILED",
                      args->strict ? "strict " : ""));
    }
    return result.ok() ? 0 : kFailure;
  };
}

}  // namespace imf::cli
