#include "system/settings.hpp"

#include <pwd.h>

#include <array>

#include "base/process.hpp"

namespace imf {

std::string setting(std::initializer_list<const char*> variables, std::string fallback) {
  for (const char* variable : variables) {
    if (std::string value = environment(variable); !value.empty()) return value;
  }
  return fallback;
}

std::string home_of(const std::string& user) {
  if (user.empty()) return environment("HOME");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

}  // namespace imf
