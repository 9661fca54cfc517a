// HTTP with limits on size, time and connections. Its callers see nothing of Boost, which is slow
// to compile.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace imf::server {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// An exception that becomes the response if a handler throws it. Its message is for the client.
struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& message, Headers headers = {})
      : std::runtime_error(message), status(status), headers(std::move(headers)) {}
  int status;
  Headers headers;
};

struct Response {
  int status = 200;
  std::string body{};
  std::string type = "application/json";
  Headers headers{};
};

class Request {
 public:
  virtual ~Request() = default;

  /// Returns an empty string if the header is absent.
  [[nodiscard]] virtual std::string header(std::string_view name) const = 0;
  /// The body is read only now, so a request that is refused earlier costs nothing. Throws Refusal.
  virtual std::string read_body() = 0;
  [[nodiscard]] virtual bool has_left() const = 0;
  /// Begins or continues a streamed response by sending the body of `part`. The response that the
  /// handler returns then adds only its body. If the client is not reading, nothing is sent.
  virtual void send_ahead(const Response& part) = 0;

  std::string client;  ///< Its address.
  std::string method, path;
  /// Why the request could not be read or accepted. If this is set, the other fields may be empty.
  std::optional<Refusal> fault;
};

/// Called on many threads at once.
using Handler = std::function<Response(Request&)>;

/// Recognizes "localhost" and numeric addresses, without any DNS lookup.
bool is_loopback(const std::string& host);

class HttpServer {
 public:
  /// Binds, so that a port in use shows before the models load. Port 0 is any free one.
  HttpServer(const std::string& host, int port);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Returns once `should_stop` is true and the requests that have begun are answered. It calls
  /// `should_stop` 20 times a second.
  void run(const Handler& handler, const std::function<bool()>& should_stop);

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
  std::string url_;
};

}  // namespace imf::server
