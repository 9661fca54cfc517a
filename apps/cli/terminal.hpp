// What the commands print, and the progress bar that must get out of its way.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "imf/export.hpp"
#include "imf/gate.hpp"
#include "present/present.hpp"

namespace imf::cli {

/// Draws a bar on standard error, if that is a terminal and the work takes a while.
Progress progress_bar();
void clear_progress_bar();

/// After this call, the first SIGINT or SIGTERM is only recorded, and a second kills the process.
void catch_signals();
bool has_caught_signal();

/// Once progress has been reported, SIGINT and SIGTERM make the progress callback throw
/// Interrupted, so that temporary files are removed. Before that there are no such files, and a
/// signal kills the process at once, as a second signal always does.
void unwind_on_signals();

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

using present::printable;

/// Returns a library message with the options that it names spelled as flags.
std::string with_flags(std::string_view message);
std::vector<std::string> with_flags(std::vector<std::string> messages);
template <typename Result>
  requires requires(Result result) { result.failures; }
Result with_flags(Result result) {
  result.failures = with_flags(result.failures);
  result.warnings = with_flags(result.warnings);
  return result;
}

/// Writes lines of text to standard output. Control characters are escaped, so that they cannot
/// drive a terminal.
void say(const std::string& lines);
/// Writes a model's answer to standard output, as it is.
void put_bytes(const std::string& bytes);
/// Says "wrote OUT", unless that would land in the output itself.
void say_wrote(const std::filesystem::path& out, const std::string& detail = "");
/// Throws IoError if standard output did not take everything.
void flush_output();
/// Writes "label: message" to standard error.
void report(std::string_view label, std::string_view message);
void report_error(const Error& error);
/// Prints warnings that come from the library.
void warn(const std::vector<std::string>& warnings);

std::string format_size(std::uint64_t bytes);
/// Prints the library's warnings and failures for one model.
void report_faults(const std::string& name, const std::vector<std::string>& warnings,
                   const std::vector<std::string>& failures);
/// Prints the gate's figures, then its warnings and failures, and then its verdict.
void print_parity(const ParityResult& result);
void print_search(const SizeSearch& search);

}  // namespace imf::cli
