// The errors of imf/common.hpp, and the options that their messages name.
#include <algorithm>

#include "front_end/spelling.hpp"
#include "imf/common.hpp"

namespace imf {
namespace {

/// Any other text between backticks is just text.
bool is_option_name(std::string_view name) {
  return !name.empty() && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace

std::string spell_options(std::string_view message,
                          const std::function<std::string(const NamedOption&)>& spell) {
  constexpr std::size_t kNone = std::string_view::npos;
  std::string spelled;
  for (std::size_t open = 0, close = 0;
       (open = message.find('`')) != kNone && (close = message.find('`', open + 1)) != kNone;) {
    const std::string_view inside = message.substr(open + 1, close - open - 1);
    const std::string_view name = inside.substr(0, inside.find('='));
    if (!is_option_name(name) || inside.find(' ') != kNone) {
      spelled += message.substr(0, close);
      message.remove_prefix(close);
      continue;
    }
    spelled += message.substr(0, open);
    spelled += spell(
        {std::string(name), std::string(inside.substr(std::min(name.size() + 1, inside.size())))});
    message.remove_prefix(close + 1);
  }
  return spelled += message;
}

Error::Error(const std::string& file, const std::string& cause, std::string_view option)
    : std::runtime_error(file.empty() ? cause : file + ": " + cause),
      file_length_(file.size()),
      cause_start_(file.empty() ? 0 : file.size() + 2),
      option_(is_option_name(option) ? std::make_shared<const std::string>(option) : nullptr) {}

std::string Error::file() const { return std::string(what()).substr(0, file_length_); }

std::string Error::cause() const {
  const std::string message = what();  // It ends early if the file's name holds a NUL.
  return message.substr(std::min(cause_start_, message.size()));
}

std::string Error::option() const {
  std::string first = option_ ? *option_ : "";
  spell_options(cause(), [&](const NamedOption& named) {
    if (first.empty()) first = named.name;
    return std::string();
  });
  return first;
}

}  // namespace imf
