// The JSON types by name only, for headers. Their definition is slow to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace imf {

using Json = nlohmann::json;
/// For output, whose keys keep their order.
using OrderedJson = nlohmann::ordered_json;

}  // namespace imf
