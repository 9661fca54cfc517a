// Shorthands for throwing the library's errors in one form: "where: cause; fix".
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "imf/common.hpp"

namespace imf {

template <typename... Args>
[[noreturn]] void refuse(const std::string& where, fmt::format_string<Args...> format,
                         Args&&... args) {
  throw InputError(where, fmt::format(format, std::forward<Args>(args)...));
}

/// Users' text as an error may quote it: short, printable and valid UTF-8.
std::string excerpt(std::string_view text, std::size_t longest = 160);

/// Throws UsageError, listing the choices, for any other name.
std::size_t index_of_choice(std::string_view what, std::string_view name,
                            const std::vector<std::string_view>& names);

/// Returns the value of a named choice. Throws as `index_of_choice` does.
template <typename T>
T choose(std::string_view what, std::string_view name,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  return choices.begin()[index_of_choice(what, name, names)].second;
}

}  // namespace imf
