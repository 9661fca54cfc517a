// Who may use the service.
#pragma once

#include <string>
#include <vector>

#include "server/http.hpp"
#include "server/options.hpp"

namespace imf::server {

class Access {
 public:
  /// Reads the key. Throws UsageError or InputError for a bad key, origin or host.
  explicit Access(const Options& options);

  /// Refuses a request that a page from another site makes a browser send, unless that origin is
  /// allowed. Without a key, it also refuses a site whose name was made to resolve to this machine
  /// (DNS rebinding).
  void require_welcome_site(const Request& request) const;
  /// Returns the headers that let a page of an allowed origin read the response, or send its
  /// request at all.
  [[nodiscard]] Headers cors_headers(const Request& request) const;

  /// Whether the request carries the key. Always true if the server has no key.
  [[nodiscard]] bool has_key(const Request& request) const;
  void require_key(const Request& request) const;

 private:
  [[nodiscard]] bool is_allowed(const std::string& origin) const;

  std::string key_;
  std::vector<std::string> origins_;
};

}  // namespace imf::server
