// Who may use the service.
#pragma once

#include <string>

#include "server/http.hpp"

namespace imf::server {

/// Refuses what a page from another site makes a browser send. Without a key, that includes a site
/// whose name was made to lead to this machine.
void require_own_site(const Request& request, bool has_key);
/// Any request passes if `key` is empty.
void require_key(const Request& request, const std::string& key);

}  // namespace imf::server
