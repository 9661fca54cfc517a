#pragma once

#include <nlohmann/json.hpp>

#include "terminal.hpp"

namespace imf::cli {

using Json = nlohmann::ordered_json;

inline void say_json(const Json& value) {
  say(value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace imf::cli
