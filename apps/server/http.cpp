#include "server/http.hpp"

#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include <fmt/format.h>
#include <httplib.h>

#include <future>
#include <nlohmann/json.hpp>

#include "imf/common.hpp"
#include "server/limits.hpp"

namespace imf::server {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kTransferTime = std::chrono::seconds(kTransferSeconds);
constexpr auto kPollTime = 50ms;

std::string error_body(const std::string& message) {
  return nlohmann::json{{"error", message}}.dump(-1, ' ', false,
                                                 nlohmann::json::error_handler_t::replace);
}

Refusal too_slow() {
  return {408,
          fmt::format("the request did not arrive within {} s; send it at once", kTransferSeconds)};
}

Refusal too_large() {
  return {413, fmt::format("the body passes the limit of {} MiB; send fewer inputs at a time",
                           kMaxBodyBytes >> 20U)};
}

/// The library's timeouts start again with each byte, so a trickle would hold a thread for ever.
/// Here a request has one deadline, and so has its response. No public setting gives that, or the
/// 503 at the limit of connections, so this takes the place of the library's own stream.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(socket_t socket)
      : stream_(socket, kTransferSeconds, 0, kTransferSeconds, 0) {}

  /// Waits for a request to begin. It gives up on an idle client, or once `is_stopping`.
  bool await_request(const std::atomic<bool>& is_stopping) {
    const auto until = Clock::now() + std::chrono::seconds(kIdleSeconds);
    while (!is_readable() && !has_input(kPollTime)) {
      if (is_stopping || Clock::now() > until) return false;
    }
    read_until_ = Clock::now() + kTransferTime;
    write_until_.reset();
    return true;
  }

  /// For what the library never sees as a request.
  void refuse(const Refusal& refusal) {
    const std::string body = error_body(refusal.what());
    Stream::write(
        fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\nRetry-After: 1\r\nContent-Type: "
                    "application/json\r\n"
                    "Content-Length: {}\r\n\r\n{}",
                    refusal.status, httplib::status_message(refusal.status), body.size(), body));
  }

  /// Closing with unread input would reset the connection, and could destroy the last response.
  void close() {
    ::shutdown(socket(), SHUT_WR);
    std::array<char, 16384> unread{};
    for (const auto until = Clock::now() + 500ms; Clock::now() < until && has_input(kPollTime);) {
      if (::recv(socket(), unread.data(), unread.size(), 0) <= 0) break;
    }
    httplib::detail::close_socket(socket());
  }

  [[nodiscard]] bool is_late() const { return Clock::now() >= read_until_; }

  ssize_t read(char* bytes, std::size_t size) override {
    if (is_refused || (!is_readable() && (is_late() || !has_input(read_until_ - Clock::now()))))
      return -1;
    return stream_.read(bytes, size);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    if (!write_until_) write_until_ = Clock::now() + kTransferTime;
    // The library's own write would drop the response to a client that has closed only its half.
    return Clock::now() < *write_until_ ? ::send(socket(), bytes, size, 0) : -1;
  }

  /// A "100 Continue" is no part of the response, which may come much later.
  void begin_response() { write_until_.reset(); }

  [[nodiscard]] bool is_readable() const override { return stream_.is_readable(); }
  [[nodiscard]] bool wait_readable() const override { return stream_.wait_readable(); }
  [[nodiscard]] bool wait_writable() const override { return stream_.wait_writable(); }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return stream_.socket(); }
  [[nodiscard]] time_t duration() const override { return stream_.duration(); }

  /// After an error, what follows may be the rest of a body, and is not read.
  bool is_refused = false;

 private:
  [[nodiscard]] bool has_input(Clock::duration wait) const {
    const auto microseconds = std::chrono::ceil<std::chrono::milliseconds>(wait) / 1us;
    return httplib::detail::select_read(socket(), 0, std::max<time_t>(microseconds, 0)) > 0;
  }

  httplib::detail::SocketStream stream_;
  Clock::time_point read_until_;
  std::optional<Clock::time_point> write_until_;
};

/// The library's handlers are not told which connection they serve.
thread_local Connection* this_connection = nullptr;

/// A thread for each connection. The library's pool may queue one behind an idle client.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    threads_.remove_if(
        [](const auto& thread) { return thread.wait_for(0s) == std::future_status::ready; });
    // Those over the limit only send a refusal. Beyond them, a flood is just hung up on.
    if (threads_.size() >= 2 * kMaxConnections) return false;
    try {
      threads_.push_back(std::async(std::launch::async, std::move(serve)));
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::list<std::future<void>> threads_;
};

std::string read_body(const httplib::Request& request, const httplib::ContentReader& reader) {
  if (request.get_header_value_u64("Content-Length") > kMaxBodyBytes) throw too_large();
  if (request.is_multipart_form_data()) throw Refusal(400, "the body is a form; send JSON");
  std::string body;
  const bool is_whole = reader([&](const char* bytes, std::size_t size) {
    return body.append(bytes, size).size() <= kMaxBodyBytes;
  });
  if (body.size() > kMaxBodyBytes) throw too_large();
  if (is_whole) return body;
  throw this_connection->is_late()
      ? too_slow()
      : Refusal(400, "the body is cut off or compressed; send it whole, as it is");
}

void send_refusal(const Refusal& refusal, httplib::Response& response) {
  response.status = refusal.status;
  response.set_content(error_body(refusal.what()), "application/json");
  if (refusal.status == 503) response.set_header("Retry-After", "1");
}

void answer(const Handler& handler, const httplib::Request& request, httplib::Response& response,
            const httplib::ContentReader* reader) {
  try {
    Response given =
        handler({.method = request.method,
                 .path = request.path,
                 .header = [&](const std::string& name) { return request.get_header_value(name); },
                 .body = [&] { return reader != nullptr ? read_body(request, *reader) : ""; },
                 .has_left = request.is_connection_closed});
    response.set_content(std::move(given.body), given.type);
  } catch (const Refusal& refusal) {
    send_refusal(refusal, response);
  }
}

}  // namespace

class HttpServer::Listener final : public httplib::Server {
 public:
  Listener() {
    new_task_queue = [] { return new ConnectionThreads(); };
    // The library's default would let a second server share the port in silence.
    set_socket_options(
        [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_write_timeout(kTransferSeconds);
    set_keep_alive_timeout(kIdleSeconds);
    set_keep_alive_max_count(INT32_MAX);
    set_payload_max_length(2 * kMaxBodyBytes);
    set_default_headers(
        {{"Cache-Control", "no-store"},
         {"X-Content-Type-Options", "nosniff"},
         {"Content-Security-Policy",
          "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; "
          "style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'none'"}});
    set_error_handler([](const httplib::Request&, httplib::Response& response) {
      this_connection->is_refused = true;
      if (!response.body.empty()) return;
      send_refusal(this_connection->is_late()
                       ? too_slow()
                       : Refusal(response.status, httplib::status_message(response.status)),
                   response);
    });
    set_post_routing_handler([](const auto&, auto&) { this_connection->begin_response(); });
  }

  std::atomic<bool> is_stopping = false;

 private:
  bool process_and_close_socket(socket_t socket) override {
    Connection connection(socket);
    this_connection = &connection;
    if (++connections_ > kMaxConnections) {
      connection.refuse(
          {503, fmt::format("the limit of {} connections is reached; try again", kMaxConnections)});
    } else {
      serve(connection);
    }
    --connections_;
    connection.close();
    this_connection = nullptr;
    return true;
  }

  void serve(Connection& connection) {
    const auto whole = [](httplib::Request& request) { request.ranges.clear(); };
    for (bool is_last = false;
         !is_last && !connection.is_refused && connection.await_request(is_stopping);) {
      is_last = is_stopping;
      if (process_request(connection, "", 0, "", 0, is_last, is_last, whole)) continue;
      if (connection.is_late() && !connection.is_refused) connection.refuse(too_slow());
      return;
    }
  }

  std::atomic<std::size_t> connections_ = 0;
};

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (::inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == 127;
  if (::inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return host == "localhost";
}

HttpServer::HttpServer(const std::string& host, int port)
    : listener_(std::make_unique<Listener>()),
      host_(host == "localhost" ? "127.0.0.1" : host),
      port_(port) {
  errno = 0;
  if (port == 0) port_ = listener_->bind_to_any_port(host_);
  if (port == 0 ? port_ > 0 : listener_->bind_to_port(host_, port)) return;
  const std::string cause = errno == 0 ? "no such address" : std::generic_category().message(errno);
  throw IoError(fmt::format("{} port {}", host, port),
                fmt::format("cannot listen there: {}; check `host` and `port`", cause));
}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  const bool is_ipv6 = host_.find(':') != std::string::npos;
  return fmt::format("http://{}:{}", is_ipv6 ? "[" + host_ + "]" : host_, port_);
}

void HttpServer::run(const Handler& handler, const std::function<bool()>& should_stop) {
  // Only a route can read a body when it wants to. All other requests need none.
  listener_->set_pre_routing_handler(
      [&](const httplib::Request& request, httplib::Response& response) {
        if (request.method == "POST" && request.path.rfind('/') == 0 && request.path.size() > 1)
          return httplib::Server::HandlerResponse::Unhandled;
        answer(handler, request, response, nullptr);
        return httplib::Server::HandlerResponse::Handled;
      });
  listener_->Post("/:name", [&](const httplib::Request& request, httplib::Response& response,
                                const httplib::ContentReader& reader) {
    answer(handler, request, response, &reader);
  });
  auto listening = std::async(std::launch::async, [&] { return listener_->listen_after_bind(); });
  while (listening.wait_for(kPollTime) != std::future_status::ready) {
    if (listener_->is_running() && should_stop() && !listener_->is_stopping.exchange(true))
      listener_->stop();
  }
  if (!listening.get()) throw IoError(url(), "the socket failed; start the server again");
}

}  // namespace imf::server
