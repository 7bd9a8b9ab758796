#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <list>
#include <memory>

#include "net/http.h"

// One connection of an HttpServer. Heavy, and so for this folder's own sources only.

namespace gpuward {

class HttpSession;

// What a server's connections share.
struct HttpSessions {
  using Socket = boost::asio::generic::stream_protocol::socket;
  using List = std::list<HttpSession*>;  // the one that has been quiet longest is first

  EventLoop& loop;
  HttpHandler handler;
  HttpLimits limits;
  std::shared_ptr<TlsIdentity> tls;
  // Those that have had nothing but refusals are the first to be closed, so that they cannot crowd out the rest.
  List strangers;
  List guests;
};

// `first` has what is known of the peer before any request.
void serve_connection(const std::shared_ptr<HttpSessions>& sessions, HttpSessions::Socket socket, HttpRequest first);

}  // namespace gpuward
