#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "net/event_loop.h"

namespace gpuward {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method = "GET";
  std::string path;  // without the query
  std::string authorization;
  std::string body;
  std::optional<unsigned> peer_uid;  // on a Unix socket
  std::string query;
  std::string peer_address;  // on a port
  HttpHeaders headers;       // with their names in lower case

  [[nodiscard]] std::string_view header(std::string_view name) const;  // empty if it is absent
  [[nodiscard]] std::string_view bearer_token() const;
};

struct HttpResponse {
  using Reply = std::function<void(HttpResponse)>;

  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";

  // In place of the above, for an answer that takes a while: this is given a function to call once, within a minute.
  std::function<void(Reply)> later;
  HttpHeaders headers;
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// A certificate chain and its key.
struct TlsIdentity;
Result<std::shared_ptr<TlsIdentity>> load_tls_identity(const std::string& certificate_file,
                                                       const std::string& key_file);

struct HttpLimits {
  std::size_t connections = 128;
  // From a request without its body, so that a stranger is refused before anything large is read. With 0 the
  // handler is called without the body, to say why.
  std::function<std::size_t(const HttpRequest&)> largest_body = [](const HttpRequest&) { return 4 << 10; };
};

// No client can hold it up: requests are limited in size and time, and at the limit on connections the one that has
// been quiet longest is closed.
class HttpServer {
 public:
  // "HOST:PORT", "[::1]:PORT", or ":PORT" for every interface.
  static Result<HttpServer> on_port(EventLoop& loop, const std::string& address, HttpHandler handler);

  // Replaces whatever is at `path`. Anyone may connect, and the handler is told who did.
  static Result<HttpServer> on_socket(EventLoop& loop, const std::string& path, HttpHandler handler);

  // Until this is called, clients wait in the kernel's queue.
  void start(HttpLimits limits = {});
  void use_tls(std::shared_ptr<TlsIdentity> identity);  // for new connections; none for plain HTTP
  [[nodiscard]] const std::string& address() const;     // with the port that it got

  struct State;

 private:
  explicit HttpServer(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

// Each makes one request, and waits for the answer. Looking up a name can take longer than `timeout`.
Result<HttpResponse> ask_socket(const std::string& path, const HttpRequest& request, Seconds timeout);
Result<HttpResponse> post_json(const std::string& url, const std::string& body, Seconds timeout);

}  // namespace gpuward
