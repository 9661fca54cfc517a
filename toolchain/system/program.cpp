#include "system/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/errors.hpp"
#include "base/system_error.hpp"
#include "system/scratch.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header.

namespace imf {
namespace {

constexpr std::size_t kMostOutputBytes = 256 << 20;
constexpr int kPollMilliseconds = 10;

int wait_for_program(pid_t child, const std::string& name, Meter& meter) {
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(child, &status, WNOHANG)) != child;) {
    if (ended < 0) fail_system(name, "wait for it", errno);
    try {
      meter.sleep(kPollMilliseconds);
    } catch (...) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      throw;
    }
  }
  meter.tick();  // Ctrl-C ends the program too, and must not be reported as its failure.
  return status;
}

}  // namespace

ProgramResult run_program(std::vector<std::string> arguments, const std::string& fix,
                          Meter& meter) {
  // Unlike pipes, files never fill up while we wait.
  const ScratchFolder scratch;
  const fs::path output = scratch.path() / "output", errors = scratch.path() / "errors";
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [stream, path] : {std::pair{STDOUT_FILENO, &output}, {STDERR_FILENO, &errors}})
    ::posix_spawn_file_actions_addopen(&actions, stream, path->c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) refuse(arguments[0], "is not on the PATH; {}", fix);
  if (error != 0) fail_system(arguments[0], "run it", error);
  const int status = wait_for_program(child, arguments[0], meter);
  return {.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0,
          .output = read_file(output, kMostOutputBytes),
          .errors = read_file(errors, kMostOutputBytes)};
}

}  // namespace imf
