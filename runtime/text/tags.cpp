#include "text/tags.hpp"

#include <algorithm>

namespace imf {

std::size_t added_token_length(std::string_view line, const Profile& profile) {
  std::size_t longest = 0;
  for (const std::string& token : profile.added_tokens) {
    if (line.starts_with(token)) longest = std::max(longest, token.size());
  }
  if (longest == 0) return 0;
  return longest + (line.substr(longest).starts_with(' ') ? 1 : 0);
}

std::size_t typed_tag_length(std::string_view line) {
  constexpr std::size_t kLongestTag = 24;
  constexpr std::string_view kHtmlTags =
      "<bdi><bdo><big><col><del><dfn><div><img><ins><kbd><nav><pre><sub><sup><svg><var><wbr>";
  if (!line.starts_with('<')) return 0;
  line = line.substr(0, kLongestTag);
  const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", 1);
  // The language's code has three letters, and a dialect may follow.
  if (end == line.npos || std::min(line.find('-'), end) != 4 ||
      !line.substr(end).starts_with(">: "))
    return 0;
  return kHtmlTags.find(line.substr(0, end + 1)) == line.npos ? end + 3 : 0;
}

}  // namespace imf
