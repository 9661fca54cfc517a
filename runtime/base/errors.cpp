#include "base/errors.hpp"

#include <algorithm>

#include "front_end/spelling.hpp"
#include "unicode/utf8.hpp"

namespace imf {

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown;
  for (const char32_t point : code_points(text.substr(0, longest))) {
    const bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    shown += is_control ? fmt::format("\\u{:04x}", static_cast<int>(point)) : to_utf8({&point, 1});
  }
  // No front end may take a user's words for the name of an option.
  shown = spell_options(shown, [](const NamedOption& named) {
    return fmt::format("\\u0060{}{}{}\\u0060", named.name, named.value.empty() ? "" : "=",
                       named.value);
  });
  return text.size() > longest ? shown + "..." : shown;
}

std::size_t index_of_choice(std::string_view what, std::string_view name,
                            const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw UsageError(
      "",
      fmt::format("unknown {} '{}'; use one of {}", what, excerpt(name), fmt::join(names, ", ")),
      what);
}

}  // namespace imf
