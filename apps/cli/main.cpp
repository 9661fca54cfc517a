#include <csignal>
#include <new>

#include "command.hpp"
#include "terminal.hpp"

int main(int argc, char** argv) {
  using namespace imf::cli;
  // A file size limit then shows as an error from write, and temporary files are removed.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = dispatch(argc, argv,
                                {{"export", export_command},
                                 {"inspect", inspect_command},
                                 {"validate", validate_command},
                                 {"info", info_command},
                                 {"pack", pack_command},
                                 {"run", run_command},
                                 {"serve", serve_command},
                                 {"eval", eval_command},
                                 {"parity", parity_command},
                                 {"golden", golden_command},
                                 {"conformance", conformance_command},
                                 {"metrics", metrics_command},
                                 {"build", build_command},
                                 {"index", index_command},
                                 {"publish", publish_command},
                                 {"fixture", fixture_command}});
    clear_progress_bar();
    flush_output();
    return status;
  } catch (const Interrupted& interrupted) {
    report("error", "interrupted");
    std::ignore = std::raise(interrupted.signal);
  } catch (const imf::UsageError& error) {
    report_error(error);
    return kWrongUsage;
  } catch (const imf::Error& error) {
    report_error(error);
  } catch (const std::bad_alloc&) {
    report("error", "out of memory");
  } catch (const std::exception& error) {
    report("error", error.what());
  }
  return kFailure;
}
