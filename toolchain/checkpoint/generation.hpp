// generation_config.json: the one setting that the graphs build in, and those that are lost.
#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.hpp"
#include "hub/folder.hpp"

namespace imf {

/// `config` is config.json, and `config_name` is for errors.
int settle_start_token(Folder& folder, const Json& config, const std::string& config_name);

/// Runtimes apply no generation setting. This refuses the settings that decide which tokens the
/// model may write, and warns of those that only tune the search. Models from before
/// generation_config.json keep their settings in `config`.
void check_generation_settings(Folder& folder, const Json& config,
                               std::vector<std::string>& warnings);

}  // namespace imf
