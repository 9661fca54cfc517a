// What the reports have in common. Each is one page, with no scripts and no links out. Unless a
// function says otherwise, the texts that it takes are HTML already.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "imf/report.hpp"

namespace imf {

/// Every report has this line near its start.
inline constexpr std::string_view kReportPolicy =
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)";
inline constexpr std::size_t kMostListed = 20;

enum class Tone : std::uint8_t { pass, fail, plain };

/// `verdict` is its title and its heading. It is plain text that needs no escaping.
std::string report_page(Tone tone, std::string_view verdict, std::string_view body);

/// Escapes a file's name, which is plain text, and isolates it from the surrounding text direction.
std::string name_html(std::string_view name);
/// A message of the library, with its options as the user would write them.
std::string message_html(std::string_view message, const Invocation& invocation);

/// The messages of several models. Failures stand apart from warnings.
class MessageLists {
 public:
  explicit MessageLists(const Invocation& invocation) : invocation_(invocation) {}

  void add(const std::string& name, const std::vector<std::string>& failures,
           const std::vector<std::string>& warnings);
  [[nodiscard]] std::string failures() const;
  [[nodiscard]] std::string warnings() const;

 private:
  const Invocation& invocation_;
  std::string failures_, warnings_;
};

/// Each is a term, and what is to be said of it.
using Facts = std::vector<std::pair<std::string, std::string>>;
/// The command, these facts, the release of imf and the time.
std::string how_it_was_run(const Invocation& invocation, const Facts& facts);

using Cells = std::vector<std::string>;
/// A figure that has a limit shows whether it passed in words too, and not by its colour alone.
std::string figure_cell(std::string_view figure, Tone tone = Tone::plain);
/// Each row is a label, and then a `figure_cell` for each of `names`.
std::string figure_table(std::string_view title, const Cells& names,
                         const std::vector<Cells>& rows);
/// Each row is a short label, and then users' texts. On a phone, they stand below each other.
std::string text_table(const Cells& headings, const std::vector<Cells>& rows);

}  // namespace imf
