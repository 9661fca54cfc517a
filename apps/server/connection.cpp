#include "server/connection.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <boost/beast/core/buffers_suffix.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <chrono>

#include "server/limits.hpp"

namespace imf::server {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Clock = std::chrono::steady_clock;
using Fault = boost::system::error_code;

constexpr std::chrono::seconds kTransferTime(kTransferSeconds);
constexpr std::size_t kReadBytes = 16384;

/// Waits until `until` at most, and returns whether the socket has this event or has failed.
bool is_ready(Tcp::socket& socket, short event, Clock::time_point until) {
  for (pollfd wanted{.fd = socket.native_handle(), .events = event, .revents = 0};;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
    const int count = ::poll(&wanted, 1, static_cast<int>(std::max<std::int64_t>(left, 0)));
    if (count >= 0 || errno != EINTR) return count > 0;
  }
}

Refusal too_large() {
  return {413, fmt::format("the body passes the limit of {} MiB; send fewer inputs at a time",
                           kMaxBodyBytes >> 20U)};
}

Refusal too_many_headers() {
  return {431, fmt::format("the headers pass the limits of {} in number, 64 KiB for one and {} MiB "
                           "for all; leave some out",
                           kMaxHeaders, kMaxHeadBytes >> 20U)};
}

/// One request and its response. Each has one deadline, so that a slow client cannot hold a thread.
class Exchange final : public Request {
 public:
  /// `input` holds the bytes that were read past the end of the previous request.
  Exchange(Tcp::socket& socket, beast::flat_buffer& input) : socket_(socket), input_(input) {
    Fault ignored;
    client = socket.remote_endpoint(ignored).address().to_string();
    parser_.header_limit(kMaxHeadBytes);
    parser_.body_limit(boost::none);
  }

  void read_head() try {
    // Old clients end a body with a line end that they do not count.
    if (unread().starts_with("\r\n")) input_.consume(2);
    while (!parser_.is_header_done()) {
      parse_more();
      if (std::cmp_greater(std::distance(parser_.get().begin(), parser_.get().end()), kMaxHeaders))
        throw too_many_headers();
    }
    method = parser_.get().method_string();
    read_target(parser_.get().target());
  } catch (const Refusal& refusal) {
    fault = refusal;
  }

  [[nodiscard]] std::string header(std::string_view name) const override {
    return parser_.get()[name];
  }

  std::string read_body() override {
    if (parser_.content_length().value_or(0) > kMaxBodyBytes) throw too_large();
    if (const std::string coding = header("Content-Encoding");
        !coding.empty() && !beast::iequals(coding, "identity"))
      throw Refusal(415, "the body is compressed; send it as it is",
                    {{"Accept-Encoding", "identity"}});
    if (const std::string coding = header("Transfer-Encoding");
        !coding.empty() && !beast::iequals(coding, "chunked"))
      throw Refusal(400, "the transfer coding is unknown; send the body as it is, or in chunks");
    if (beast::iequals(header("Expect"), "100-continue") && parser_.get().version() >= 11)
      send("HTTP/1.1 100 Continue\r\n\r\n", {});
    parser_.body_limit(kMaxBodyBytes);
    parser_.eager(true);
    while (!parser_.is_done()) parse_more();
    return std::move(parser_.get().body());
  }

  [[nodiscard]] bool has_left() const override {
    std::array<char, 1> next{};
    Fault error;
    socket_.receive(asio::buffer(next), Tcp::socket::message_peek, error);
    return error && error != asio::error::would_block;
  }

  void send_ahead(const Response& part) override {
    if (!is_ready(socket_, POLLOUT, Clock::now())) return;
    // With no length, the body ends where the connection does.
    send(std::exchange(has_begun_, true) ? "" : head_of(part) + "Connection: close\r\n\r\n",
         part.body);
  }

  /// Returns whether another request may follow.
  bool finish(const Response& response, bool may_stay) {
    // After an error, what follows may be the rest of a body.
    const bool stays = may_stay && !has_begun_ && response.status < 400 && parser_.is_done() &&
                       parser_.keep_alive();
    std::string head = head_of(response);
    if (response.status != 204) head += fmt::format("Content-Length: {}\r\n", response.body.size());
    head += stays ? fmt::format("Connection: keep-alive\r\nKeep-Alive: timeout={}\r\n\r\n",
                                kIdleSeconds)
                  : "Connection: close\r\n\r\n";
    return send(has_begun_ ? std::string_view() : head,
                method == "HEAD" ? std::string_view() : response.body) &&
           stays;
  }

 private:
  [[nodiscard]] std::string_view unread() const {
    return {static_cast<const char*>(input_.cdata().data()), input_.size()};
  }

  void parse_more() {
    Fault error = http::error::need_more;
    if (input_.size() > 0) input_.consume(parser_.put(input_.cdata(), error));
    if (error == http::error::need_more) return receive();
    if (error == http::error::body_limit) throw too_large();
    if (error == http::error::header_limit || error == http::error::header_field_name_too_large ||
        error == http::error::header_field_value_too_large)
      throw too_many_headers();
    if (error)
      throw Refusal(
          400, fmt::format("the request is not HTTP/1.1 ({}); check the client", error.message()));
  }

  void receive() {
    // The framing of chunks is no part of the body, and could go on without end.
    if (received_ > kMaxHeadBytes + 8 * kMaxBodyBytes) throw too_large();
    if (Clock::now() >= read_until_ || !is_ready(socket_, POLLIN, read_until_)) {
      throw Refusal(408, fmt::format("the request did not arrive within {} s; send it at once",
                                     kTransferSeconds));
    }
    Fault error;
    const std::size_t count = socket_.read_some(input_.prepare(kReadBytes), error);
    input_.commit(count);
    received_ += count;
    if (error && error != asio::error::would_block)
      throw Refusal(400, "the request is cut off; send it whole");
  }

  /// A proxy's absolute target names the host, in place of the header.
  void read_target(std::string_view target) {
    target = target.substr(0, target.find('?'));
    path = target;
    const std::size_t scheme_end = target.find("://");
    if (target.starts_with('/') || scheme_end == target.npos) return;
    target.remove_prefix(scheme_end + 3);
    const std::string host(target.substr(0, target.find('/')));
    path = host.size() < target.size() ? target.substr(host.size()) : "/";
    if (!host.empty() && host.size() < kReadBytes)
      return parser_.get().set(http::field::host, host);
    throw Refusal(400, "the request's target has no host; send only its path");
  }

  static std::string head_of(const Response& response) {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    std::string head = fmt::format(
        "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %T} GMT\r\nContent-Type: {}\r\n", response.status,
        std::string_view(http::obsolete_reason(http::int_to_status(response.status))), now,
        response.type);
    for (const auto& [name, value] : response.headers)
      head += fmt::format("{}: {}\r\n", name, value);
    return head;
  }

  bool send(std::string_view head, std::string_view body) {
    beast::buffers_suffix rest(std::array{asio::buffer(head), asio::buffer(body)});
    for (const auto until = Clock::now() + kTransferTime; asio::buffer_size(rest) > 0;) {
      Fault error;
      rest.consume(socket_.write_some(rest, error));
      if (error && (error != asio::error::would_block || Clock::now() >= until ||
                    !is_ready(socket_, POLLOUT, until)))
        return false;
    }
    return true;
  }

  Tcp::socket& socket_;
  beast::flat_buffer& input_;
  http::request_parser<http::string_body> parser_;
  Clock::time_point read_until_ = Clock::now() + kTransferTime;
  std::size_t received_ = 0;
  bool has_begun_ = false;
};

/// Reads the first bytes of a request. It gives up on an idle client, or once `is_stopping`.
bool await_request(Tcp::socket& socket, beast::flat_buffer& input,
                   const std::atomic<bool>& is_stopping) {
  const auto until = Clock::now() + std::chrono::seconds(kIdleSeconds);
  while (input.size() == 0) {
    Fault error;
    if (is_ready(socket, POLLIN, Clock::now() + std::chrono::milliseconds(kPollMilliseconds))) {
      input.commit(socket.read_some(input.prepare(kReadBytes), error));
      if (error && error != asio::error::would_block) return false;
    } else if (is_stopping || Clock::now() > until) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool serve_connection(Tcp::socket& socket, const Handler& handler,
                      const std::atomic<bool>& is_stopping) {
  for (beast::flat_buffer input; await_request(socket, input, is_stopping);) {
    Exchange exchange(socket, input);
    exchange.read_head();
    const Response response = handler(exchange);
    if (!exchange.finish(response, !is_stopping)) return true;
  }
  return false;
}

void refuse_connection(Tcp::socket& socket, const Handler& handler, const Refusal& fault) {
  beast::flat_buffer none;
  Exchange exchange(socket, none);
  exchange.fault = fault;
  exchange.finish(handler(exchange), false);
}

void drain_connection(Tcp::socket& socket) {
  constexpr std::chrono::seconds kSilence(1);
  Fault error;
  std::ignore = socket.shutdown(Tcp::socket::shutdown_send, error);
  std::array<char, kReadBytes> unread{};
  for (const auto until = Clock::now() + kTransferTime;
       !error && Clock::now() < until && is_ready(socket, POLLIN, Clock::now() + kSilence);)
    socket.read_some(asio::buffer(unread), error);
}

}  // namespace imf::server
