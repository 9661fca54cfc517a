// The environment variables of huggingface_hub, read as it reads them.
#pragma once

#include <string>

#include "system/paths.hpp"

namespace imf {

struct HubSettings {
  fs::path cache;
  std::string endpoint, token;
  long stall_seconds = 30;
  bool offline = false;

  HubSettings();
};

}  // namespace imf
