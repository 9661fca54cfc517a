// Carrying a YAML file's comments through a rewrite.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace imf {

struct YamlComment {
  std::string place;  ///< The path of the key or item that it is about. Empty at the file's end.
  std::string text;   ///< From the #. It ends with a line end if an empty line follows.
  bool ends_line = false;  ///< Whether it stands after that key or item, and not above it.
};

/// `text` is a whole file, with "\n" line ends. `name` is for errors.
std::vector<YamlComment> comments_of(std::string_view text, const std::string& name);

/// `text` is what `emit_yaml` wrote. A comment whose place is gone moves to the end of the file.
std::string with_comments(std::string_view text, const std::vector<YamlComment>& comments,
                          const std::string& name);

}  // namespace imf
