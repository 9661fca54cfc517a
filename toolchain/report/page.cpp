#include "report/page.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "imf/common.hpp"
#include "report/html.hpp"

namespace imf {
namespace {

constexpr std::string_view kStyle = R"(<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 68rem; margin: 1rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0; padding: .7rem 1rem; border-radius: 6px }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .4rem } h3 { font-size: 1rem; margin: 1rem 0 .3rem }
ul { padding-inline-start: 1.2rem } dt { font-weight: bold } dd { margin: 0 0 .4rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #dde1e8; text-align: start; vertical-align: top }
.figures { overflow-x: auto } .figures th, .figures td { min-width: 6.5rem; overflow-wrap: normal }
.figures thead th { overflow-wrap: anywhere } .figures small { display: inline-block }
.figures td, .figures thead th + th { text-align: end; font-variant-numeric: tabular-nums }
.figures tbody th { font-weight: normal }
.rows { table-layout: fixed } .rows thead th:first-child { width: 9rem } .rows tbody th { font-weight: normal }
.rows td { white-space: pre-wrap; line-height: 1.8 } .rows code { display: inline-block; direction: ltr }
.pass { background: #dcf3e2; color: #14532d } .fail { background: #fde1e1; color: #8a1414 } h1.plain { background: #e8ecf3 }
.note, small { color: #4d576a } mark { background: #ffd970 } code { font-size: .85em; white-space: pre-wrap }
.plots { display: flex; flex-wrap: wrap; gap: 0 1rem } .plots div { flex: 1 1 16rem; max-width: 34rem }
svg { width: 100%; font-size: 11px }
@media (max-width: 40rem) {
  .figures th, .figures td { padding-inline: .3rem }
  .rows, .rows tbody, .rows tr, .rows th, .rows td { display: block } .rows thead { display: none }
  .rows tr { border-bottom: 1px solid #8ea3c4; padding: .3rem 0 } .rows th, .rows td { border: 0; padding: 0 }
  .rows tbody th { font-weight: bold } .rows th::before { content: attr(data-label) " " }
  .rows td::before { content: attr(data-label); display: block; direction: ltr; text-align: left; font-size: .8em; color: #4d576a }
}
</style>)";

const char* class_of(Tone tone) {
  return std::array{"pass", "fail", "plain"}.at(static_cast<std::size_t>(tone));
}

/// Reports are passed around, and a URL may hold a password or a signed query.
std::string without_credentials(std::string text) {
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::string url = text.substr(at, text.find_first_of(" '\"", at) - at);
    const std::size_t query = url.find('?'),
                      user_end = url.substr(0, url.find_first_of("/?")).rfind('@');
    if (query != std::string::npos) text.replace(at + query + 1, url.size() - query - 1, "***");
    if (user_end != std::string::npos) text.replace(at, user_end, "***");
  }
  return text;
}

}  // namespace

std::string report_page(Tone tone, std::string_view verdict, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{0}
<title>{1}</title>
{2}</head><body><main>
<h1 class="{3}">{1}</h1>
{4}</main></body></html>
)",
                     kReportPolicy, verdict, kStyle, class_of(tone), body);
}

std::string name_html(std::string_view name) { return "<bdi>" + escape_html(name) + "</bdi>"; }

std::string message_html(std::string_view message, const Invocation& invocation) {
  return escape_html(
      without_credentials(invocation.spell ? invocation.spell(message) : std::string(message)));
}

void MessageLists::add(const std::string& name, const std::vector<std::string>& failures,
                       const std::vector<std::string>& warnings) {
  for (const std::string& failure : failures)
    failures_ += fmt::format("<li><b>{} fails</b> &mdash; {}</li>\n", name,
                             message_html(failure, invocation_));
  for (const std::string& warning : warnings)
    warnings_ += fmt::format("<li>{}: {}</li>\n", name, message_html(warning, invocation_));
}

std::string MessageLists::failures() const {
  return failures_.empty() ? "" : "<ul>\n" + failures_ + "</ul>\n";
}

std::string MessageLists::warnings() const {
  return warnings_.empty() ? "" : "<h2>Warnings</h2>\n<ul>\n" + warnings_ + "</ul>\n";
}

std::string how_it_was_run(const Invocation& invocation, const Facts& facts) {
  std::string html = "<h2>How it was run</h2>\n<dl>\n";
  const auto add = [&](std::string_view term, std::string_view text) {
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", term, text);
  };
  if (!invocation.command.empty())
    add("Command", "<code>" + escape_html(without_credentials(invocation.command)) + "</code>");
  for (const auto& [term, text] : facts) add(term, text);
  const auto now = std::chrono::floor<std::chrono::minutes>(std::chrono::system_clock::now());
  add("Written", fmt::format("{:%F %R} UTC, by imf {}", now, version()));
  return html + "</dl>\n";
}

std::string figure_cell(std::string_view figure, Tone tone) {
  if (tone == Tone::plain) return fmt::format("<td>{}</td>", figure);
  return fmt::format("<td class=\"{}\">{} <b>{}</b></td>", class_of(tone), figure,
                     tone == Tone::pass ? "passes" : "fails");
}

std::string figure_table(std::string_view title, const Cells& names,
                         const std::vector<Cells>& rows) {
  // The table may be wider than a phone, and the keyboard must then be able to scroll it.
  std::string html = fmt::format(
      "<h2>{0}</h2>\n<div class=\"figures\" tabindex=\"0\" role=\"region\" aria-label=\"{0}\">"
      "<table><thead><tr><th></th>",
      title);
  for (const std::string& name : names) html += "<th>" + name + "</th>";
  html += "</tr></thead><tbody>\n";
  for (const Cells& row : rows) {
    html += "<tr><th>" + row[0] + "</th>";
    for (std::size_t i = 1; i < row.size(); ++i) html += row[i];
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string text_table(const Cells& headings, const std::vector<Cells>& rows) {
  if (rows.empty()) return {};
  std::string html = "<table class=\"rows\"><thead><tr>";
  for (const std::string& heading : headings) html += "<th>" + heading + "</th>";
  html += "</tr></thead><tbody>\n";
  for (const Cells& row : rows) {
    html += fmt::format(R"(<tr><th data-label="{}">{}</th>)", headings[0], row[0]);
    for (std::size_t i = 1; i < row.size(); ++i)
      html += fmt::format(R"(<td data-label="{}" dir="auto">{}</td>)", headings[i], row[i]);
    html += "</tr>\n";
  }
  return html + "</tbody></table>\n";
}

}  // namespace imf
