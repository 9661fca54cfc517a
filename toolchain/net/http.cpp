#include "net/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <optional>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "system/partial_file.hpp"
#include "system/paths.hpp"
#include "system/pattern.hpp"

namespace imf {
namespace {

constexpr long kMaxRedirects = 10;
constexpr int kLongestWaitSeconds = 30;
constexpr int kLongestRateLimitSeconds = 600;  // The hub's rate-limit windows last 300 s.

// A bundled libcurl looks for certificates where it was built, so name the system's.
std::string certificate_bundle() {
  for (const char* variable : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (std::string path = environment(variable); !path.empty()) return path;
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_file(path)) return path;
  }
  return {};
}

bool is_success(long status) { return status >= 200 && status < 300; }

/// One attempt at one request.
class Transfer {
 public:
  Transfer(const Request& request, Meter& meter) : meter_(meter) {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    curl_.reset(started == CURLE_OK ? curl_easy_init() : nullptr);
    if (!curl_) throw IoError("libcurl cannot start");
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_USERAGENT, ("imf/" + version()).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https,file");
    set(CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, kMaxRedirects);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, request.stall_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.stall_seconds);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    if (const std::string bundle = certificate_bundle(); !bundle.empty()) {
      set(CURLOPT_CAINFO, bundle.c_str());
    }
    if (const std::string folder = environment("SSL_CERT_DIR"); !folder.empty()) {
      set(CURLOPT_CAPATH, folder.c_str());
    }
    // libcurl reads every usual proxy variable but this one.
    if (const std::string proxy = environment("HTTP_PROXY");
        !proxy.empty() && request.url.starts_with("http:") && environment("http_proxy").empty()) {
      set(CURLOPT_PROXY, proxy.c_str());
    }
    if (!request.token.empty()) {
      // libcurl drops these credentials when a redirect changes the host, port or scheme.
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
  }

  template <typename T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  /// `sink` is called with the body of a successful response only.
  CURLcode perform(Sink sink) {
    sink_ = std::move(sink);
    const CURLcode result = curl_easy_perform(curl_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    return result;
  }

  [[nodiscard]] long status() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status == 0 ? 200 : status;  // A file URL has no status.
  }

  [[nodiscard]] Response response() const {
    Response response{.status = status(), .headers = {}, .body = {}};
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      response.headers[ascii_lower(header->name)] = header->value;
    }
    return response;
  }

  [[nodiscard]] std::string describe(CURLcode code) const {
    return detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code);
  }

 private:
  template <typename Work>
  bool guarded(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return !thrown_;
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    if (!is_success(transfer.status())) return size;
    return transfer.guarded([&] { transfer.sink_({data, size}); }) ? size : CURL_WRITEFUNC_ERROR;
  }

  static int on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    auto& transfer = *static_cast<Transfer*>(self);
    return transfer.guarded([&] { transfer.meter_.tick(); }) ? 0 : 1;
  }

  Meter& meter_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{nullptr, curl_easy_cleanup};
  Sink sink_;
  std::exception_ptr thrown_;
};

/// What to do about a failure that no retry can cure; empty for the others.
std::string_view fix_for(CURLcode code) {
  switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_FILE_COULDNT_READ_FILE:
    case CURLE_TOO_MANY_REDIRECTS:
      return "check the address";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return "set SSL_CERT_FILE to a bundle that trusts this server";
    default:
      return {};
  }
}

/// Reads the wait from `RateLimit: "api";r=0;t=55` when no requests remain, or else from
/// Retry-After.
std::optional<int> seconds_to_wait(const Response& response) {
  static const Pattern exhausted(R"(;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d{1,6}))");
  const std::string limit = response.header("ratelimit").substr(0, 1000);
  if (const auto match = exhausted.search(limit); response.status == 429 && !match.empty())
    return std::stoi(std::string(match[1]));
  const std::string after = response.header("retry-after");
  return is_digits(after) ? std::optional(std::stoi(after.substr(0, 6))) : std::nullopt;
}

Response with_retries(const Request& request, Meter& meter,
                      const std::function<CURLcode(Transfer&)>& attempt) {
  for (int tried = 1;; ++tried) {
    Transfer transfer(request, meter);
    const CURLcode code = attempt(transfer);
    Response response = transfer.response();
    const bool is_busy = response.status == 408 || response.status == 429 || response.status >= 500;
    if (code == CURLE_OK && !is_busy) return response;

    const std::string cause =
        is_busy ? fmt::format("HTTP {}", response.status) : transfer.describe(code);
    if (!fix_for(code).empty()) refuse(request.url, "{}; {}", cause, fix_for(code));
    if (tried >= request.attempts) {
      throw IoError(
          request.url,
          fmt::format("{}, after {} attempts; check the network and run again", cause, tried));
    }
    const std::optional<int> asked = seconds_to_wait(response);
    if (asked && response.status == 429) {
      // One more second, since the server rounds.
      meter.wait(kRateLimitStage,
                 std::min(*asked, kLongestRateLimitSeconds) + (*asked > 0 ? 1 : 0));
    } else {
      meter.sleep(asked ? 1000 * std::min(*asked, kLongestWaitSeconds) : 125 << tried);
    }
  }
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string() : found->second;
}

Response http_head(const Request& request, Meter& meter) {
  Request hop = request;
  const std::string origin =
      request.url.substr(0, request.url.find('/', request.url.find("//") + 2));
  for (long redirects = 0;; ++redirects) {
    Response response = with_retries(hop, meter, [](Transfer& transfer) {
      transfer.set(CURLOPT_NOBODY, 1L);
      transfer.set(CURLOPT_FOLLOWLOCATION, 0L);
      return transfer.perform([](std::string_view) {});
    });
    std::string location = response.header("location");
    if (location.starts_with('/') && !location.starts_with("//")) location.insert(0, origin);
    const bool is_answer = response.headers.contains("x-linked-etag");
    if (response.status / 100 != 3 || is_answer || !location.starts_with(origin + "/")) {
      return response;
    }
    if (redirects == kMaxRedirects) refuse(request.url, "redirects without end; check the address");
    hop.url = location;
  }
}

Response http_get(const Request& request, std::size_t limit, Meter& meter) {
  std::string body;
  Response response = with_retries(request, meter, [&](Transfer& transfer) {
    body.clear();
    return transfer.perform([&](std::string_view piece) {
      body += piece;
      if (body.size() > limit) {
        refuse(request.url, "is larger than the limit of {} bytes; check the address", limit);
      }
    });
  });
  response.body = std::move(body);
  return response;
}

long http_download(const Request& request, const fs::path& partial, std::uint64_t size,
                   Meter& meter) {
  PartialFile file(partial);
  if (!request.url.starts_with("http") || file.size() > size) file.clear();

  long status = 200;
  if (file.size() == 0 || file.size() < size) {
    status =
        with_retries(request, meter, [&](Transfer& transfer) {
          if (file.size() == size) file.clear();
          if (file.size() > 0) transfer.set(CURLOPT_RANGE, fmt::format("{}-", file.size()).c_str());
          bool is_first_piece = true;
          return transfer.perform([&](std::string_view piece) {
            // A server may ignore the range and send the whole file.
            if (std::exchange(is_first_piece, false) && transfer.status() != 206) file.clear();
            if (size > 0 && file.size() + piece.size() > size) {
              file.clear();
              refuse(request.url, "is larger than the {} bytes promised; check the address", size);
            }
            file.append(piece);
            meter.set(file.size(), size);
          });
        }).status;
  }
  if (status == 416) file.clear();
  file.sync();
  return is_success(status) ? 200 : status;
}

std::string url_escape(std::string_view text, bool keep_slashes) {
  const std::unique_ptr<char, void (*)(void*)> made(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      curl_free);
  if (!made) throw std::bad_alloc();
  std::string escaped = made.get();
  for (std::size_t at = 0; keep_slashes && (at = escaped.find("%2F", at)) != std::string::npos;)
    escaped.replace(at, 3, "/");
  return escaped;
}

}  // namespace imf
