#include "server/access.hpp"

#include <algorithm>
#include <cctype>

namespace imf::server {
namespace {

/// "[::1]:80" and "LocalHost:80" give "::1" and "localhost".
std::string name_in(const std::string& host) {
  std::string name =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

}  // namespace

void require_own_site(const Request& request, bool has_key) {
  const std::string host = request.header("Host"), origin = request.header("Origin");
  const std::string name = name_in(host);
  if (!has_key && !host.empty() && !is_loopback(name))
    throw Refusal(
        403,
        "without a key, the server answers only as localhost; use that name, or give it a key");
  // A browser's own verdict holds behind a proxy too, where the host may have been changed.
  const std::string site = request.header("Sec-Fetch-Site");
  const bool is_foreign =
      site.empty() ? !origin.empty() && origin != "http://" + host && origin != "https://" + host
                   : site != "same-origin" && site != "none";
  const bool is_link_to_page = request.method == "GET" && request.path == "/";
  if (is_foreign && !is_link_to_page)
    throw Refusal(
        403, "a page from another site cannot use this server; call it from that site's back end");
}

void require_key(const Request& request, const std::string& key) {
  if (key.empty()) return;
  // The time taken must not tell how much of a guess was right.
  const std::string given = request.header("X-API-Key");
  std::size_t difference = given.size() ^ key.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  if (difference != 0)
    throw Refusal(401, "the key is missing or wrong; send it in the X-API-Key header");
}

}  // namespace imf::server
