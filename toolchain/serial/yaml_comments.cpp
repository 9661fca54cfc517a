#include "serial/yaml_comments.hpp"

#include <cctype>
#include <cstdlib>
#include <map>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "serial/yaml_io.hpp"

namespace imf {
namespace {

std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

/// Calls `visit(path, node)` for each key and each value, in the order of the text. A path is a
/// digest, so that long keys do not make deep paths costly.
template <typename Visit>
void walk_yaml(const Yaml& value, const std::string& path, const Visit& visit) {
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const std::string inner =
        sha256(path + (value.is_map() ? value.keys[i].scalar : std::to_string(i)));
    if (value.is_map()) visit(inner, value.keys[i]);
    if (!value.is_map() || value.items[i].is_scalar()) visit(inner, value.items[i]);
    walk_yaml(value.items[i], inner, visit);
  }
}

/// The text with a numbered mark after each # that could start a comment. No parser reports
/// comments, but a mark that is missing from the parsed scalars must have been in one.
struct MarkedYaml {
  explicit MarkedYaml(std::string_view original) : mark(sha256(original).substr(0, 8)) {
    for (std::size_t at = 0; at < original.size(); ++at) {
      text += original[at];
      const bool follows_space = at == 0 || std::isspace(original[at - 1] & 0xff) != 0;
      if (original[at] != '#' || !follows_space) continue;
      text += fmt::format("{}{:x}-", mark, at);
      starts.insert(at);
    }
  }

  void cross_out_marks_in(const std::string& scalar) {
    for (std::size_t at = 0; (at = scalar.find(mark, at)) != std::string::npos;) {
      at += mark.size();
      starts.erase(std::strtoull(scalar.c_str() + at, nullptr, 16));
    }
  }

  std::string mark, text;
  std::set<std::size_t> starts;  // Offsets in the original.
};

}  // namespace

std::vector<YamlComment> comments_of(std::string_view text, const std::string& name) {
  MarkedYaml marked(text);
  if (marked.starts.empty()) return {};
  walk_yaml(parse_yaml_file(marked.text, name), "",
            [&](const std::string&, const Yaml& node) { marked.cross_out_marks_in(node.scalar); });
  std::map<std::size_t, std::string> places;  // The outermost path that starts on each line.
  walk_yaml(parse_yaml_file(text, name), "",
            [&](const std::string& path, const Yaml& node) { places.emplace(node.line, path); });

  std::vector<YamlComment> comments;
  const std::vector<std::string_view> lines = lines_of(text);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t offset = lines[i].data() - text.data();
    const auto start = marked.starts.lower_bound(offset);
    if (start == marked.starts.end() || *start >= offset + lines[i].size()) continue;
    YamlComment comment{.place = {}, .text = std::string(trim(lines[i].substr(*start - offset)))};
    auto place = places.upper_bound(i + 1);
    comment.ends_line =
        !trim(lines[i].substr(0, *start - offset)).empty() && place != places.begin();
    if (comment.ends_line) {
      --place;
    } else if (i + 1 < lines.size() && trim(lines[i + 1]).empty()) {
      comment.text += '\n';
    }
    if (place != places.end()) comment.place = place->second;
    comments.push_back(comment);
  }
  return comments;
}

std::string with_comments(std::string_view text, const std::vector<YamlComment>& comments,
                          const std::string& name) {
  std::map<std::string, std::size_t> line_of;
  walk_yaml(parse_yaml_file(text, name), "",
            [&](const std::string& path, const Yaml& node) { line_of.emplace(path, node.line); });
  std::vector<std::string_view> lines = lines_of(text);
  lines.emplace_back();
  std::vector<std::string> above(lines.size()), after(lines.size());
  for (const YamlComment& comment : comments) {
    const auto found = line_of.find(comment.place);
    const std::size_t i = found == line_of.end() ? lines.size() - 1 : found->second - 1;
    if (comment.ends_line && found != line_of.end()) {
      after[i] += "  " + comment.text;
    } else {
      above[i] +=
          fmt::format("{}{}\n", lines[i].substr(0, lines[i].find_first_not_of(' ')), comment.text);
    }
  }
  std::string result;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i)
    result += fmt::format("{}{}{}\n", above[i], lines[i], after[i]);
  result += above.back();
  if (result.size() > kMaxYamlBytes) {
    refuse(name, "would take {} bytes with its comments, over the limit of {}; shorten it",
           result.size(), kMaxYamlBytes);
  }
  return result;
}

}  // namespace imf
