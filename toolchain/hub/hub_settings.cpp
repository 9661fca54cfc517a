#include "hub/hub_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "system/paths.hpp"
#include "system/pattern.hpp"
#include "system/settings.hpp"

namespace imf {
namespace {

bool is_on(std::initializer_list<const char*> variables) {
  const std::string flag = ascii_lower(setting(variables, ""));
  return flag == "1" || flag == "true" || flag == "yes" || flag == "on";
}

/// Expands ~ and $NAME, since a Dockerfile or an .env file leaves them as they are.
fs::path path_setting(std::initializer_list<const char*> variables, const fs::path& fallback) {
  std::string rest = setting(variables, fallback);
  if (rest.starts_with('~')) {
    const std::size_t end = std::min(rest.find('/'), rest.size());
    if (const std::string home = home_of(rest.substr(1, end - 1)); !home.empty())
      rest.replace(0, end, home);
  }
  static const Pattern variable(R"(\$(\w+)|\$\{([^}]*)\})");
  std::string path;
  for (std::vector<std::string_view> match; !(match = variable.search(rest)).empty();) {
    const char* value = std::getenv(fmt::format("{}{}", match[1], match[2]).c_str());
    const std::size_t start = match[0].data() - rest.data();
    path += rest.substr(0, start);
    path += value != nullptr ? value : match[0];
    rest.erase(0, start + match[0].size());
  }
  return path + rest;
}

}  // namespace

HubSettings::HubSettings()
    : endpoint(setting({"HF_ENDPOINT"}, "https://huggingface.co")),
      offline(is_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})) {
  const fs::path home = path_setting({"HF_HOME"}, user_cache_folder() / "huggingface");
  cache = path_setting({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string timeout = environment("HF_HUB_DOWNLOAD_TIMEOUT").substr(0, 6);
  if (is_digits(timeout)) stall_seconds = std::max(1L, std::stol(timeout));

  if (is_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return;
  token = setting({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}, "");
  const fs::path token_file = path_setting({"HF_TOKEN_PATH"}, home / "token");
  if (token.empty() && is_file(token_file)) token = read_file(token_file, 1 << 16);
  token = std::string(trim(token));
}

}  // namespace imf
