#include "server/access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "imf/inputs.hpp"

namespace imf::server {
namespace {

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::string without_spaces_around(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

std::string read_key(const Options& options) {
  const std::filesystem::path& file = options.key_file;
  std::string text = options.key, source = "the key";
  if (!file.empty()) {
    if (!text.empty()) throw UsageError("there is a key already; leave out `key_file`");
    InputReader reader({.paths = {file}, .format = DataFormat::lines});
    while (const std::optional<Input> line = reader.next()) text += line->text + "\n";
    source = file;
  } else if (const char* variable = std::getenv("IMF_API_KEY");
             text.empty() && variable != nullptr) {
    text = variable;
    source = "IMF_API_KEY";
  }
  std::string key = without_spaces_around(text);
  // An HTTP header carries only printable ASCII safely.
  if ((key.empty() && !(file.empty() && options.key.empty())) ||
      !std::ranges::all_of(key, [](char c) { return c >= ' ' && c <= '~'; }))
    throw InputError(source, "must hold the key alone, as one line of ASCII");
  if (key.empty() && !is_loopback(options.host)) {
    throw UsageError(fmt::format(
        "other machines could reach '{}', so it needs a key; give `key_file`, or set IMF_API_KEY",
        options.host));
  }
  return key;
}

/// Returns the origin as a browser spells it: in lower case, with neither a path nor the scheme's
/// default port.
std::string read_origin(const std::string& given) {
  if (given == "*") return given;
  std::string origin = lower_case(given);
  if (origin.ends_with('/')) origin.pop_back();
  const std::size_t scheme_end = origin.find("://");
  if (scheme_end == 0 || scheme_end == origin.npos || origin.ends_with("://") ||
      origin.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]", scheme_end + 3) !=
          origin.npos) {
    throw UsageError(fmt::format(
        "`allow_origin` takes a scheme and a host in ASCII, as in https://example.org or "
        "http://localhost:5173, not '{}'; give each origin by itself",
        given));
  }
  if ((origin.starts_with("http:") && origin.ends_with(":80")) ||
      (origin.starts_with("https:") && origin.ends_with(":443")))
    origin.erase(origin.rfind(':'));
  return origin;
}

/// "[::1]:80" and "LocalHost:80" give "::1" and "localhost".
std::string name_in(const std::string& host) {
  return lower_case(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                          : host.substr(0, host.find(':')));
}

/// Compares in constant time, so that timing does not show how much of a guess was right.
bool is_same_key(const std::string& given, const std::string& key) {
  std::size_t difference = given.size() ^ key.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  return difference == 0;
}

}  // namespace

Access::Access(const Options& options) : key_(read_key(options)) {
  for (const std::string& origin : options.allow_origin) origins_.push_back(read_origin(origin));
}

bool Access::is_allowed(const std::string& origin) const {
  return !origin.empty() && std::ranges::any_of(origins_, [&](const std::string& allowed) {
    return allowed == origin || allowed == "*";
  });
}

void Access::require_welcome_site(const Request& request) const {
  const std::string host = request.header("Host"), origin = request.header("Origin");
  if (key_.empty() && !host.empty() && !is_loopback(name_in(host)))
    throw Refusal(
        403,
        "without a key, the server answers only as localhost; use that name, or give it a key");
  // The browser's Sec-Fetch-Site stays valid behind a proxy, which may have changed the host.
  const std::string site = request.header("Sec-Fetch-Site");
  const bool is_foreign =
      site.empty() ? !origin.empty() && origin != "http://" + host && origin != "https://" + host
                   : site != "same-origin" && site != "none";
  const bool is_link_to_page = request.method == "GET" && request.path == "/";
  if (is_foreign && !is_link_to_page && !is_allowed(origin))
    throw Refusal(403,
                  "a page from another site cannot use this server; name its origin with the "
                  "server's option allow-origin");
}

Headers Access::cors_headers(const Request& request) const {
  const std::string origin = request.header("Origin");
  if (!is_allowed(origin)) return {};
  Headers headers{{"Access-Control-Allow-Origin", origin},
                  {"Access-Control-Expose-Headers", "Retry-After"},
                  {"Vary", "Origin"}};
  if (request.method == "OPTIONS") {
    headers.insert(headers.end(), {{"Access-Control-Allow-Methods", "GET, HEAD, POST"},
                                   {"Access-Control-Allow-Headers",
                                    request.header("Access-Control-Request-Headers")},
                                   {"Access-Control-Max-Age", "600"}});
  }
  return headers;
}

bool Access::has_key(const Request& request) const {
  if (key_.empty() || is_same_key(request.header("X-API-Key"), key_)) return true;
  constexpr std::string_view kScheme = "bearer ";
  const std::string given = request.header("Authorization");
  return lower_case(given.substr(0, kScheme.size())) == kScheme &&
         is_same_key(without_spaces_around(given.substr(kScheme.size())), key_);
}

void Access::require_key(const Request& request) const {
  if (has_key(request)) return;
  throw Refusal(401,
                "the key is missing or wrong; send it as X-API-Key, or as Authorization: Bearer",
                {{"WWW-Authenticate", R"(Bearer realm="imf")"}});
}

}  // namespace imf::server
