// What an operator chooses, and what the server tells them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "imf/model.hpp"

namespace imf::server {

struct Options {
  std::vector<std::string> models{};  ///< Zips, or ids from the index.
  std::string host = "127.0.0.1";
  int port = 8000;
  std::filesystem::path key_file{};
  std::string key{};  ///< Empty, with no `key_file`: $IMF_API_KEY.
  std::vector<std::string> allow_origin{};
  std::filesystem::path access_log{};  ///< "-" is standard output.
  ModelOptions load{};
};

enum class Level : std::uint8_t { note, warning, error };

/// Called with failures and reloads, on any thread. A message never holds a client's text.
using Log = std::function<void(Level, const std::string& message)>;

}  // namespace imf::server
