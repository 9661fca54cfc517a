#include "report/page.hpp"

#include <fmt/format.h>

#include "front_end/spelling.hpp"
#include "report/html.hpp"

namespace imf {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

constexpr std::string_view kStyle = R"(<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0; padding: .7rem 1rem; border-radius: 6px }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .4rem } h3 { font-size: 1rem; margin: 1rem 0 .3rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #dde1e8; text-align: start; vertical-align: top }
.figures td, .figures thead th + th { text-align: end; font-variant-numeric: tabular-nums }
.figures tbody th { font-weight: normal }
.rows { table-layout: fixed } .rows th:first-child { width: 3rem }
.rows td { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.8 }
.pass { background: #dcf3e2; color: #14532d } .fail { background: #fde1e1; color: #8a1414 }
.note, small { color: #566074 } mark { background: #ffd970 } code { font-size: .8em }
.plots { display: flex; flex-wrap: wrap; gap: 0 1rem } .plots div { flex: 1 1 19rem; max-width: 34rem }
svg { width: 100%; font-size: 11px }
</style></head><body>
)";

std::string message_html(const std::string& message) {
  return spell_options(escape_html(message), [](const NamedOption& option) {
    return fmt::format("<code>{}{}{}</code>", option.name, option.value.empty() ? "" : "=",
                       option.value);
  });
}

}  // namespace

std::optional<AtomicFile> open_report(const fs::path& path) {
  if (path.empty()) return std::nullopt;
  if (path.extension() != ".html" && path.extension() != ".htm")
    throw UsageError("`report` must name an .html file");
  return AtomicFile(path);
}

std::string page_start(std::string_view title) {
  return fmt::format("{}<title>{}</title>\n{}", kHead, title, kStyle);
}

std::string message_items(const std::string& name, const std::vector<std::string>& failures,
                          const std::vector<std::string>& warnings) {
  std::string items;
  for (const std::string& failure : failures)
    items += fmt::format("<li><b>{} fails</b> &mdash; {}</li>\n", name, message_html(failure));
  for (const std::string& warning : warnings)
    items += fmt::format("<li class=\"note\">{}: {}</li>\n", name, message_html(warning));
  return items;
}

std::string text_row(std::string_view label, const std::vector<std::string>& texts) {
  std::string html = fmt::format("<tr><td>{}</td>", escape_html(label));
  for (const std::string& text : texts) html += "<td dir=\"auto\">" + text + "</td>";
  return html + "</tr>\n";
}

}  // namespace imf
