#include <sys/stat.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>

#include "base/address.h"
#include "net/http.h"
#include "net/socket_path.h"

namespace gpuward {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;

struct TlsIdentity {
  asio::ssl::context context{asio::ssl::context::tls_server};
};

namespace {

constexpr std::size_t kMostConnections = 128;
constexpr std::uint32_t kLargestHeader = 8 << 10;
constexpr std::size_t kLargestBody = 4 << 10;
constexpr Seconds kExchangeTime{10};
constexpr Seconds kLateAnswerTime{60};
constexpr Seconds kIdleTime{120};  // between requests; longer than the usual scrape interval

struct Connection {
  Protocol::socket socket;
  Timer deadline;

  Connection(EventLoop& loop, Protocol::socket accepted)
      : socket(std::move(accepted)), deadline(loop, [this] { close(); }) {}

  void close() {
    error_code ignored;
    socket.close(ignored);
  }
};

}  // namespace

struct HttpServer::State : std::enable_shared_from_this<State> {
  State(EventLoop& event_loop, HttpHandler on_request)
      : loop(event_loop), handler(std::move(on_request)), acceptor(loop.context()), retry(loop, [this] { accept(); }) {}

  error_code listen(const Protocol::endpoint& endpoint);
  void accept();
  void admit(Protocol::socket socket);

  EventLoop& loop;
  HttpHandler handler;
  asio::basic_socket_acceptor<Protocol> acceptor;
  Timer retry;
  std::string address;
  bool is_local = false;
  std::shared_ptr<TlsIdentity> tls;
  std::list<std::weak_ptr<Connection>> connections;  // the one that has been quiet longest is first
};

namespace {

// Stream is the connection's socket, or TLS over it.
template <class Stream>
class Session : public std::enable_shared_from_this<Session<Stream>> {
 public:
  Session(std::shared_ptr<HttpServer::State> server, std::shared_ptr<Connection> connection, auto&... tls)
      : server_(std::move(server)),
        identity_(server_->tls),
        connection_(std::move(connection)),
        stream_(connection_->socket, tls...) {}

  void start() {
    connection_->deadline.start(kExchangeTime);
    if constexpr (std::is_reference_v<Stream>) {
      read();
    } else {
      stream_.async_handshake(asio::ssl::stream_base::server,
                              [self = this->shared_from_this()](const error_code& error) {
                                if (!error) self->read();
                              });
    }
  }

 private:
  void read() {
    parser_.emplace();
    parser_->header_limit(kLargestHeader);
    parser_->body_limit(kLargestBody);
    http::async_read(
        stream_, buffer_, *parser_,
        [self = this->shared_from_this()](const error_code& error, std::size_t /*bytes*/) { self->answer(error); });
  }

  void answer(const error_code& error) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return write({431, "the header is too large\n"}, false);
    if (error == http::error::body_limit) return write({413, "the body is too large\n"}, false);
    if (error == http::error::end_of_stream || error == http::error::partial_message) return;
    if (error.category() == make_error_code(http::error::bad_method).category())
      return write({400, "not an HTTP request\n"}, false);
    if (error) return;

    auto& message = parser_->get();
    const std::string target(message.target());
    const bool wants_head = message.method() == http::verb::head;
    const HttpRequest request{wants_head ? "GET" : std::string(message.method_string()),
                              target.substr(0, target.find('?')), std::string(message[http::field::authorization]),
                              std::move(message.body()), peer_uid()};
    auto& connections = server_->connections;
    const auto own = std::ranges::find(connections, connection_, &std::weak_ptr<Connection>::lock);
    if (own != connections.end()) connections.splice(connections.end(), connections, own);
    const bool keep_alive = message.version() == 11 && message.keep_alive();
    HttpResponse response = server_->handler(request);
    if (!response.later) return write(std::move(response), keep_alive, wants_head);
    connection_->deadline.start(kLateAnswerTime);
    response.later([self = this->shared_from_this(), keep_alive, wants_head](HttpResponse late) {
      self->write(std::move(late), keep_alive, wants_head);
    });
  }

  void write(HttpResponse answer, bool keep_alive, bool without_body = false) {
    response_ = {static_cast<http::status>(answer.status), 11, std::move(answer.body)};
    response_.set(http::field::content_type, answer.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    if (answer.status == 401) response_.set(http::field::www_authenticate, "Bearer");
    response_.keep_alive(keep_alive);
    response_.content_length(response_.body().size());
    if (without_body) response_.body().clear();
    connection_->deadline.start(kExchangeTime);
    http::async_write(stream_, response_,
                      [self = this->shared_from_this(), keep_alive](const error_code& error, std::size_t /*bytes*/) {
                        std::string().swap(self->response_.body());
                        if (error || !keep_alive) return;
                        self->connection_->deadline.start(kIdleTime);
                        self->read();
                      });
  }

  std::optional<unsigned> peer_uid() {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!server_->is_local ||
        ::getsockopt(connection_->socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
      return std::nullopt;
    return peer.uid;
  }

  std::shared_ptr<HttpServer::State> server_;
  std::shared_ptr<TlsIdentity> identity_;  // outlives a reload for as long as the stream uses it
  std::shared_ptr<Connection> connection_;
  Stream stream_;
  boost::beast::flat_buffer buffer_{kLargestHeader + kLargestBody};
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

error_code HttpServer::State::listen(const Protocol::endpoint& endpoint) {
  error_code error;
  error_code ignored;
  acceptor.close(ignored);
  if (acceptor.open(endpoint.protocol(), error)) return error;
  acceptor.set_option(asio::socket_base::reuse_address(true), ignored);
  acceptor.set_option(asio::ip::v6_only(false), ignored);
  if (!acceptor.bind(endpoint, error)) acceptor.listen(asio::socket_base::max_listen_connections, error);
  return error;
}

void HttpServer::State::accept() {
  acceptor.async_accept([weak = weak_from_this()](const error_code& error, Protocol::socket socket) {
    const auto self = weak.lock();
    if (!self) return;
    if (error) return self->retry.start(Seconds(0.1));  // out of descriptors, most likely
    self->admit(std::move(socket));
    self->accept();
  });
}

void HttpServer::State::admit(Protocol::socket socket) {
  connections.remove_if([](const std::weak_ptr<Connection>& connection) { return connection.expired(); });
  if (connections.size() >= kMostConnections) {
    connections.front().lock()->close();
    connections.pop_front();
  }
  error_code ignored;
  socket.set_option(asio::ip::tcp::no_delay(true), ignored);
  auto connection = std::make_shared<Connection>(loop, std::move(socket));
  connections.push_back(connection);
  if (tls) {
    std::make_shared<Session<asio::ssl::stream<Protocol::socket&>>>(shared_from_this(), std::move(connection),
                                                                    tls->context)
        ->start();
  } else {
    std::make_shared<Session<Protocol::socket&>>(shared_from_this(), std::move(connection))->start();
  }
}

Result<HttpServer> HttpServer::on_port(EventLoop& loop, const std::string& address, HttpHandler handler) {
  using asio::ip::tcp;
  const auto wanted = parse_host_port(address);
  if (!wanted) return fail("cannot listen on {}: {}", address, wanted.error().message);
  error_code error;
  std::vector<tcp::endpoint> choices{{tcp::v6(), wanted->port}, {tcp::v4(), wanted->port}};
  if (!wanted->host.empty()) {
    const auto found = tcp::resolver(loop.context())
                           .resolve(wanted->host, std::to_string(wanted->port), tcp::resolver::passive, error);
    choices.assign(found.begin(), found.end());
    std::ranges::stable_sort(choices, {}, [](const tcp::endpoint& choice) { return choice.address().is_v6(); });
  }

  auto state = std::make_shared<State>(loop, std::move(handler));
  for (tcp::endpoint& endpoint : choices) {
    error = state->listen(endpoint);
    if (error == asio::error::address_in_use) break;
    if (error) continue;
    const Protocol::endpoint bound = state->acceptor.local_endpoint();
    std::memcpy(endpoint.data(), bound.data(), bound.size());
    state->address = fmt::format("{}:{}", address.substr(0, address.rfind(':')), endpoint.port());
    return HttpServer(std::move(state));
  }
  return fail("cannot listen on {}: {}", address, error.message());
}

Result<HttpServer> HttpServer::on_socket(EventLoop& loop, const std::string& path, HttpHandler handler) {
  auto state = std::make_shared<State>(loop, std::move(handler));
  state->is_local = true;
  state->address = path;
  ::unlink(path.c_str());
  const SocketPath name(path);
  if (const error_code error = state->listen(asio::local::stream_protocol::endpoint(name.name()))) {
    return fail("cannot listen on {}: {}", path, error.message());
  }
  ::chmod(path.c_str(), 0666);
  return HttpServer(std::move(state));
}

void HttpServer::start() {
  state_->accept();
}

void HttpServer::use_tls(std::shared_ptr<TlsIdentity> identity) {
  state_->tls = std::move(identity);
}

const std::string& HttpServer::address() const {
  return state_->address;
}

Result<std::shared_ptr<TlsIdentity>> load_tls_identity(const std::string& certificate_file,
                                                       const std::string& key_file) {
  for (const std::string& file : {certificate_file, key_file}) {
    if (const auto opened = open_to_read(file); !opened) return fail("{}: {}", file, opened.error().message);
  }
  auto identity = std::make_shared<TlsIdentity>();
  asio::ssl::context& context = identity->context;
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context.native_handle(), SSL_SESS_CACHE_OFF);
  context.set_password_callback(
      [](std::size_t /*longest*/, auto /*purpose*/) { return std::string(); });  // never prompt
  error_code error;
  if (context.use_certificate_chain_file(certificate_file, error))
    return fail("{}: not a PEM certificate", certificate_file);
  if (context.use_private_key_file(key_file, asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(context.native_handle()) != 1) {
    return fail("{}: not the unencrypted PEM key of {}", key_file, certificate_file);
  }
  return identity;
}

}  // namespace gpuward
