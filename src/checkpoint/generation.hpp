// generation_config.json: the one setting that the graphs build in, and those that are lost.
#pragma once

#include <string>
#include <vector>

#include "checkpoint/folder.hpp"
#include "support/json_fwd.hpp"

namespace imf {

/// `config` is config.json, and `config_name` is for errors.
int settle_start_token(Folder& folder, const Json& config, const std::string& config_name);

/// Names each setting that changes what transformers generates, and that no runtime applies.
/// Models from before generation_config.json keep them in `config`.
void warn_of_generation_settings(Folder& folder, const Json& config,
                                 std::vector<std::string>& warnings);

}  // namespace imf
