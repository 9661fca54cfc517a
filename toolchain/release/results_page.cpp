#include "release/results_page.hpp"

#include <algorithm>
#include <ranges>

#include "archive/yaml.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "system/pattern.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

std::vector<std::string> parts_of(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string without_ends(std::string_view text, char end) {
  text.remove_prefix(std::min(text.find_first_not_of(end), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(end) + 1));
}

/// Unlike GitHub's, a run of spaces gives one hyphen.
std::string anchor_of(std::string_view heading) {
  std::u32string anchor;
  bool is_after_space = false;
  for (const char32_t point : code_points(to_lower(heading))) {
    const bool is_space = is_python_space(point);
    if (!is_space && !is_letter_or_number(point) && point != '_' && point != '-') continue;
    if (!is_space || !is_after_space) anchor += is_space ? U'-' : point;
    is_after_space = is_space;
  }
  return without_ends(to_utf8(anchor), '-');
}

std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells = parts_of(without_ends(line, '|'), '|');
  for (std::string& cell : cells) cell = to_utf8(stripped(code_points(cell)));
  cells.resize(std::max<std::size_t>(cells.size(), 1));
  return cells;
}

/// Emphasis, percent signs and the commas of thousands are passed over.
std::optional<double> number_in(std::string cell) {
  static const Pattern number(R"(-?\d+(?:\.\d+)?)");
  for (std::size_t at = 0; (at = cell.find("**", at)) != std::string::npos;) cell.erase(at, 2);
  std::erase_if(cell, [](char c) { return c == '%' || c == ','; });
  const std::vector<std::string_view> match = number.search(cell);
  return match.empty() ? std::nullopt : Yaml{.scalar = std::string(match[0])}.number();
}

}  // namespace

ResultsSection::ResultsSection(std::string name, std::string_view markdown,
                               const std::string& anchor)
    : name_(std::move(name)) {
  const std::vector<std::string> lines = parts_of(markdown, '\n');
  const auto is_heading = [](const std::string& line) { return line.starts_with("## "); };
  auto line = std::ranges::find_if(lines, [&](const std::string& one) {
    return is_heading(one) && anchor_of(one.substr(3)) == anchor;
  });
  if (line == lines.end())
    refuse(name_, "has no '## ' heading with the anchor '{}'; correct the mapping's anchor",
           excerpt(anchor));
  const auto end = std::find_if(++line, lines.end(), is_heading);
  while (line != end) {
    const std::string& first = *line++;
    if (!first.starts_with('|') || line == end ||
        line->find_first_not_of("|-: ") != std::string::npos)
      continue;
    const auto header = std::make_shared<const Cells>(cells_of(first));
    for (++line; line != end && line->starts_with('|'); ++line)
      rows_.push_back({header, cells_of(*line)});
  }
  name_ += "#" + anchor;
  if (rows_.empty()) refuse(name_, "has no table; correct the mapping's anchor");
}

double ResultsSection::value(const std::string& row,
                             const std::optional<std::string>& column) const {
  const std::string label = to_lower(row);
  const auto found = std::ranges::find_if(rows_, [&](const TableLine& line) {
    return to_lower(line.cells[0]).find(label) != std::string::npos;
  });
  if (found == rows_.end())
    refuse(name_, "has no row '{}'; correct the mapping's row", excerpt(row));
  const Cells &header = *found->header, &cells = found->cells;
  std::size_t first = 1, last = cells.size();
  if (column) {
    first = std::ranges::find(header, *column) - header.begin();
    last = std::min(first + 1, last);
    if (first == header.size()) {
      refuse(name_, "the table of '{}' has no column '{}'; use one of {}", excerpt(row),
             excerpt(*column), excerpt(fmt::to_string(fmt::join(header, ", "))));
    }
  }
  for (std::size_t i = first; i < last; ++i) {
    if (const std::optional<double> number = number_in(cells[i])) return *number;
    // This is the value's cell, but it holds no number.
    if (cells[i].find('%') != std::string::npos) break;
  }
  refuse(name_, "the row '{}' has no number{}; correct the page", excerpt(row),
         column ? " under " + excerpt(*column) : "");
}

}  // namespace imf
