#pragma once

#include <nlohmann/json.hpp>

#include "terminal.hpp"

namespace imf::cli {

using Json = nlohmann::ordered_json;

inline std::string json_line(const Json& value) {
  return printable(value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

inline void say_json(const Json& value) { put_bytes(json_line(value) + "\n"); }

}  // namespace imf::cli
