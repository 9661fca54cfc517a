// The requests of one connection, read by Boost.Beast.
#pragma once

#include <atomic>
#include <boost/asio/ip/tcp.hpp>

#include "server/http.hpp"

namespace imf::server {

using Tcp = boost::asio::ip::tcp;

/// How often a wait checks whether the server is stopping.
inline constexpr int kPollMilliseconds = 50;

/// Answers until the client leaves or idles, a request is refused, or the server `is_stopping`.
/// Returns true if it ended with a response, in which case the caller must drain the connection.
bool serve_connection(Tcp::socket& socket, const Handler& handler,
                      const std::atomic<bool>& is_stopping);
/// Has the handler answer with this fault, and reads no request.
void refuse_connection(Tcp::socket& socket, const Handler& handler, const Refusal& fault);
/// Lets the client take the last response. Closing with unread input would reset the connection,
/// and a client that is still sending would never see its status.
void drain_connection(Tcp::socket& socket);

}  // namespace imf::server
