// The files of the page in examples/web, which the build has put into the program.
#pragma once

#include <optional>
#include <string_view>

#include "server/http.hpp"

namespace imf::server {

/// Empty if the page has no file at this path.
std::optional<Response> page_file(std::string_view path);

}  // namespace imf::server
