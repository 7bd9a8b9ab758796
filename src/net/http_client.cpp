#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "base/address.h"
#include "net/http.h"
#include "net/socket_path.h"

namespace gpuward {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;

// Asio's blocking calls have no timeout, so each step is started and then waited for.
class Client {
 public:
  explicit Client(Seconds timeout) : deadline_(deadline_in(timeout)) {}

  Protocol::socket& socket() { return socket_; }
  asio::io_context& context() { return context_; }

  Result<void> step(const auto& start) {
    std::optional<error_code> outcome;
    start([&outcome](const error_code& error, auto... /*bytes*/) { outcome = error; });
    context_.restart();
    context_.run_until(deadline_);
    if (outcome) return *outcome ? fail("{}", outcome->message()) : Result<void>();
    close();
    context_.restart();
    context_.run();
    return fail("no answer in time");
  }

  Result<void> connect(const Protocol::endpoint& endpoint) {
    close();
    return step([&](auto done) { socket_.async_connect(endpoint, done); });
  }

  Result<HttpResponse> exchange(auto& stream, const std::string& host, const HttpRequest& request) {
    constexpr std::size_t kLargestAnswer = 16 << 20;
    http::request<http::string_body> message(http::string_to_verb(request.method), request.path, 11, request.body);
    message.set(http::field::host, host);
    message.set(http::field::user_agent, "gpuward");
    if (!request.body.empty()) message.set(http::field::content_type, "application/json");
    message.keep_alive(false);
    message.prepare_payload();
    boost::beast::flat_buffer buffer;
    buffer.reserve(64 << 10);  // else it reads 512 bytes at a time
    http::response_parser<http::string_body> parser;
    parser.body_limit(kLargestAnswer);
    if (const auto sent = step([&](auto done) { http::async_write(stream, message, done); }); !sent)
      return fail(sent.error());
    const auto received = step([&](auto done) { http::async_read(stream, buffer, parser, done); });
    // An answer that ends where its connection does looks cut off under TLS.
    if (!received && (!parser.is_header_done() || parser.content_length())) return fail(received.error());
    return HttpResponse{parser.get().result_int(), std::move(parser.get().body())};
  }

 private:
  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

  Deadline deadline_;
  asio::io_context context_{1};
  Protocol::socket socket_{context_};
};

Result<HttpResponse> exchange_over_tls(Client& client, const Url& url, const HttpRequest& request) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  context.set_default_verify_paths();
  context.set_verify_mode(asio::ssl::verify_peer);
  asio::ssl::stream<Protocol::socket&> stream(client.socket(), context);
  stream.set_verify_callback(asio::ssl::host_name_verification(url.server.host));
  std::string name = url.server.host;
  SSL_ctrl(stream.native_handle(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  const auto shaken = client.step([&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  if (!shaken) return fail(shaken.error());
  return client.exchange(stream, url.authority, request);
}

}  // namespace

Result<HttpResponse> ask_socket(const std::string& path, const HttpRequest& request, Seconds timeout) {
  Client client(timeout);
  const SocketPath name(path);
  if (const auto connected = client.connect(asio::local::stream_protocol::endpoint(name.name())); !connected)
    return fail(connected.error());
  return client.exchange(client.socket(), "localhost", request);
}

Result<HttpResponse> post_json(const std::string& url, const std::string& body, Seconds timeout) {
  const auto parts = parse_url(url);
  if (!parts) return fail(parts.error());
  Client client(timeout);
  error_code error;
  const auto found = asio::ip::tcp::resolver(client.context())
                         .resolve(parts->server.host, std::to_string(parts->server.port),
                                  asio::ip::tcp::resolver::numeric_service, error);
  Result<void> connected = fail("cannot look up {}: {}", parts->server.host, error.message());
  for (auto entry = found.begin(); entry != found.end() && !connected; ++entry)
    connected = client.connect(entry->endpoint());
  if (!connected) return fail(connected.error());

  const HttpRequest request{.method = "POST", .path = parts->target, .body = body};
  return parts->tls ? exchange_over_tls(client, *parts, request)
                    : client.exchange(client.socket(), parts->authority, request);
}

}  // namespace gpuward
