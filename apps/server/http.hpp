// HTTP with limits on size, time and connections. Only http.cpp sees cpp-httplib, which is slow to
// compile.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace imf::server {

/// Thrown while answering, it becomes the response. Its message is for the client.
struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& message) : std::runtime_error(message), status(status) {}
  int status;
};

struct Request {
  std::string method, path;
  /// Empty if it is absent.
  std::function<std::string(const std::string&)> header;
  /// Reads it, so a request that is refused first costs nothing. Throws Refusal.
  std::function<std::string()> body;
  std::function<bool()> has_left;
};

struct Response {
  std::string body;
  std::string type = "application/json";
};

/// Called on many threads at once.
using Handler = std::function<Response(const Request&)>;

/// For "localhost" and numeric addresses. No name is looked up.
bool is_loopback(const std::string& host);

class HttpServer {
 public:
  /// Binds, so that a port in use shows before the models load. Port 0 is any free one.
  HttpServer(const std::string& host, int port);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::string url() const;
  /// Returns once `should_stop`, and the requests that have begun are answered.
  void run(const Handler& handler, const std::function<bool()>& should_stop);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
  std::string host_;
  int port_;
};

}  // namespace imf::server
