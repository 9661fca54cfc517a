// HTTP(S) and file URLs, through libcurl, with bounded retries and time-outs.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "base/meter.hpp"

namespace imf {

struct Request {
  std::string url;
  std::string token{};      ///< A bearer token. It is sent to the URL's own host only.
  long stall_seconds = 30;  ///< How long to wait for a connection, or for the next bytes.
  int attempts = 5;
};

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lowercase name.
  std::string body;

  [[nodiscard]] std::string header(const std::string& name) const;
};

// Each of these retries transient failures (a cut connection, a time-out, 429, 5xx) and then throws
// IoError. Any other status is returned for the caller to explain.

/// Follows redirects only within the host, since a redirect's own headers may be the answer.
Response http_head(const Request& request, Meter& meter);
Response http_get(const Request& request, std::size_t limit, Meter& meter);
/// Downloads into `partial`, resuming after the bytes already there. `size` is 0 when unknown.
/// Returns 200 once the file is whole.
long http_download(const Request& request, const fs::path& partial, std::uint64_t size,
                   Meter& meter);

/// Percent-encodes all but unreserved characters, and slashes if `keep_slashes`.
std::string url_escape(std::string_view text, bool keep_slashes);

}  // namespace imf
