#include "report/report_file.hpp"

#include "imf/common.hpp"
#include "report/page.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

bool is_html(const fs::path& path) {
  return path.extension() == ".html" || path.extension() == ".htm";
}

/// Any other file at that path may be one of the inputs, named by mistake.
bool is_report(const fs::path& path) {
  constexpr std::size_t kHeadBytes = 512;
  return is_file(path) &&
         InputFile(path).read(0, kHeadBytes).find(kReportPolicy) != std::string::npos;
}

void write_no_verdict(const fs::path& path, std::string_view heading, std::string_view cause,
                      const Invocation& invocation) {
  write_file(path, report_page(Tone::fail, heading,
                               "<p>" + message_html(cause, invocation) + "</p>\n" +
                                   how_it_was_run(invocation, {})));
}

}  // namespace

std::optional<AtomicFile> open_report(const fs::path& path) {
  if (path.empty()) return std::nullopt;
  if (!is_html(path)) throw UsageError("`report` must name an .html file");
  return AtomicFile(path);
}

void retract_report(const fs::path& path, const Invocation& invocation) {
  if (is_html(path) && is_report(path))
    write_no_verdict(path, "Not finished",
                     "The run is under way, was interrupted, or could not start.", invocation);
}

void with_report_of_failure(const fs::path& path, const Invocation& invocation,
                            const std::function<void()>& work) {
  if (!is_html(path)) return work();
  retract_report(path, invocation);
  try {
    work();
  } catch (const Error& error) {
    // A usage error means that nothing ran, so it creates no new report.
    const bool has_run = dynamic_cast<const UsageError*>(&error) == nullptr;
    try {
      if (is_report(path) || (has_run && !is_file(path)))
        write_no_verdict(path, "Failed: it stopped with an error", error.what(), invocation);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): The first error is the one to tell.
    }
    throw;
  } catch (...) {
    retract_report(path, invocation);
    throw;
  }
}

}  // namespace imf
