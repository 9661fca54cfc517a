#include "server/http.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <future>
#include <list>
#include <thread>

#include "imf/common.hpp"
#include "server/connection.hpp"
#include "server/limits.hpp"
#include "server/process.hpp"

namespace imf::server {
namespace {

/// A thread for each connection, since a pool could queue one behind an idle client.
class ConnectionThreads {
 public:
  explicit ConnectionThreads(const Handler& handler) : handler_(handler) {}
  ConnectionThreads(const ConnectionThreads&) = delete;
  ConnectionThreads& operator=(const ConnectionThreads&) = delete;
  ~ConnectionThreads() { is_stopping_ = true; }

  /// Threads over the connection limit only send a refusal. Beyond twice the limit, connections
  /// wait in the listen backlog.
  bool has_room() {
    threads_.remove_if([](const auto& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    return threads_.size() < 2 * kMaxConnections;
  }

  void start(Tcp::socket socket) try {
    // A new descriptor is the lowest that is free. The last few are kept for refusals and reloads.
    constexpr std::size_t kSpareDescriptors = 16;
    const bool is_taken = served_ < kMaxConnections &&
                          socket.native_handle() + kSpareDescriptors < descriptor_limit();
    Place place(is_taken ? &served_ : nullptr);
    if (is_taken) ++served_;
    threads_.push_back(std::async(std::launch::async, &ConnectionThreads::serve, this,
                                  std::move(socket), std::move(place)));
  } catch (const std::system_error&) {
    return;  // No thread could be started, so the connection is closed.
  }

 private:
  struct CountDown {
    void operator()(std::atomic<std::size_t>* count) const { --*count; }
  };
  using Place = std::unique_ptr<std::atomic<std::size_t>, CountDown>;

  void serve(Tcp::socket socket, Place place) {
    ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    socket.non_blocking(true);
    socket.set_option(Tcp::no_delay(true));
    if (!place) {
      refuse_connection(
          socket, handler_,
          {503, fmt::format("the limit of {} connections is reached; try again", served_.load())});
    } else if (!serve_connection(socket, handler_, is_stopping_)) {
      return;
    }
    place.reset();
    drain_connection(socket);
  }

  const Handler& handler_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<std::size_t> served_ = 0;
  std::list<std::future<void>> threads_;  // Declared last, so that the threads are joined first.
};

}  // namespace

struct HttpServer::Listener {
  boost::asio::io_context context;
  Tcp::acceptor acceptor{context};
};

bool is_loopback(const std::string& host) {
  boost::system::error_code fault;
  const auto address = boost::asio::ip::make_address(host, fault);
  return fault ? host == "localhost" : address.is_loopback();
}

HttpServer::HttpServer(const std::string& host, int port) try
    : listener_(std::make_unique<Listener>()) {
  const std::string name = host == "localhost" ? "127.0.0.1" : host;
  Tcp::acceptor& acceptor = listener_->acceptor;
  const Tcp::endpoint place = *Tcp::resolver(listener_->context)
                                   .resolve(name, std::to_string(port), Tcp::resolver::passive)
                                   .begin();
  acceptor = Tcp::acceptor(listener_->context, place);
  acceptor.non_blocking(true);
  // Otherwise a connection that is aborted would make `accept` wait for the next.
  acceptor.set_option(Tcp::acceptor::enable_connection_aborted(true));
  ::fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  url_ = fmt::format("http://{}:{}", name.find(':') != name.npos ? "[" + name + "]" : name,
                     acceptor.local_endpoint().port());
} catch (const boost::system::system_error& error) {
  throw IoError(
      fmt::format("{} port {}", host, port),
      fmt::format("cannot listen there: {}; check `host` and `port`", error.code().message()));
}

HttpServer::~HttpServer() = default;

void HttpServer::run(const Handler& handler, const std::function<bool()>& should_stop) {
  Tcp::acceptor& acceptor = listener_->acceptor;
  ConnectionThreads threads(handler);
  while (!should_stop()) {
    pollfd waiting{.fd = acceptor.native_handle(), .events = POLLIN, .revents = 0};
    const bool has_room = threads.has_room();
    if (::poll(&waiting, 1, kPollMilliseconds) <= 0) continue;
    boost::system::error_code fault;
    Tcp::socket socket(listener_->context);
    if (has_room && !acceptor.accept(socket, fault)) {
      threads.start(std::move(socket));
    } else {
      // Every such error is transient: the client has gone, or descriptors or memory ran short.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  acceptor.close();
}

}  // namespace imf::server
