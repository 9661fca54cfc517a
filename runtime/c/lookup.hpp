// A model of an index, as `imf_find_model` gives it.
#pragma once

#include <string>
#include <string_view>

#include "base/json_fwd.hpp"

namespace imf {

std::string look_up_model(std::string_view index, const Json& options);

}  // namespace imf
