#include "net/http_session.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"
#include "net/transport.h"

namespace gpuward {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using Socket = HttpSessions::Socket;
using Parser = http::request_parser<http::string_body>;

constexpr std::uint32_t kLargestHeader = 8 << 10;
constexpr std::size_t kMostDiscarded = 4 << 20;
constexpr std::size_t kMostStrangers = 1024;  // a handshake under way takes 60 KiB
constexpr Seconds kExchangeTime{10};
constexpr Seconds kLateAnswerTime{60};
constexpr Seconds kIdleTime{120};  // between requests; longer than the usual scrape interval

std::string head_of(const HttpResponse& response, bool keep_alive) {
  const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n",
      response.status, std::string_view(reason.data(), reason.size()), response.content_type, response.body.size());
  if (response.status == 401) head += "WWW-Authenticate: Bearer\r\n";
  if (!keep_alive) head += "Connection: close\r\n";
  for (const auto& [name, value] : response.headers) head.append(name).append(": ").append(value).append("\r\n");
  return head + "\r\n";
}

}  // namespace

// It lives for as long as something waits on its behalf: the socket, or a handler that answers later.
class HttpSession : public std::enable_shared_from_this<HttpSession> {
 public:
  HttpSession(std::shared_ptr<HttpSessions> all, Socket socket, HttpRequest first)
      : all_(std::move(all)),
        socket_(std::move(socket)),
        transport_(socket_.native_handle(), all_->tls.get()),
        deadline_(all_->loop, [this] { close(); }),
        list_(&all_->strangers),
        place_(list_->insert(list_->end(), this)),
        peer_uid_(first.peer_uid),
        peer_address_(std::move(first.peer_address)) {
    deadline_.start(kExchangeTime);
  }
  HttpSession(const HttpSession&) = delete;
  HttpSession(HttpSession&&) = delete;
  HttpSession& operator=(const HttpSession&) = delete;
  HttpSession& operator=(HttpSession&&) = delete;
  ~HttpSession() { close(); }

  void close() {
    if (list_ != nullptr) std::exchange(list_, nullptr)->erase(place_);
    error_code ignored;
    socket_.close(ignored);
  }

  void read() {
    std::array<char, 16 << 10> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    while (socket_.is_open() && !parse()) {
      const auto [bytes, need] = transport_.read(buffer);
      if (need != Transport::Need::nothing) return await(need, &HttpSession::read);
      input_.append(buffer.data(), bytes);
    }
  }

 private:
  using Next = void (HttpSession::*)();

  struct Exchange {
    Parser parser;
    std::optional<HttpRequest> request;  // once its header has been read
  };

  void await(Transport::Need need, Next next) {
    if (need == Transport::Need::closing) return;
    socket_.async_wait(need == Transport::Need::input ? Socket::wait_read : Socket::wait_write,
                       [self = shared_from_this(), next](const error_code& error) {
                         if (!error && self->socket_.is_open()) (*self.*next)();
                       });
  }

  // True once a request is being answered.
  bool parse() {
    while (!input_.empty()) {
      if (!exchange_) begin_exchange();
      error_code error;
      input_.erase(0, exchange_->parser.put(boost::asio::buffer(input_), error));
      // The parser sets no limit on the line that begins a chunk.
      if (error == http::error::need_more && input_.size() <= kLargestHeader) return false;
      if (error) return refuse(error);
      if (!exchange_->request && !accept_header()) return true;
      if (!exchange_->parser.is_done()) continue;
      answer();
      return true;
    }
    return false;
  }

  void begin_exchange() {
    exchange_ = std::make_unique<Exchange>();
    exchange_->parser.header_limit(kLargestHeader);
    exchange_->parser.body_limit(std::numeric_limits<std::int64_t>::max());  // until the header says whose it is
    deadline_.start(kExchangeTime);
  }

  bool refuse(const error_code& error) {
    keeps_alive_ = wants_head_ = false;
    exchange_.reset();
    if (error == http::error::body_limit) {
      respond({413, "the body is too large\n"});
    } else if (error == http::error::header_limit || error == http::error::need_more) {
      respond({431, "the header is too large\n"});
    } else {
      respond({400, "not an HTTP request\n"});
    }
    return true;
  }

  // False if it has been answered without its body.
  bool accept_header() {
    Parser& parser = exchange_->parser;
    const auto& message = parser.get();
    const std::string target(message.target());
    const std::size_t mark = std::min(target.find('?'), target.size());
    wants_head_ = message.method() == http::verb::head;
    keeps_alive_ = message.version() == 11 && message.keep_alive();
    HttpRequest& request =
        exchange_->request.emplace(HttpRequest{.method = wants_head_ ? "GET" : std::string(message.method_string()),
                                               .path = target.substr(0, mark),
                                               .authorization = std::string(message[http::field::authorization]),
                                               .peer_uid = peer_uid_,
                                               .query = target.substr(std::min(mark + 1, target.size())),
                                               .peer_address = peer_address_});
    for (const auto& field : message)
      request.headers.emplace_back(to_lower(std::string(field.name_string())), std::string(field.value()));
    if (parser.is_done()) return true;

    const std::size_t largest = all_->limits.largest_body(request);
    if (largest == 0) {
      keeps_alive_ = false;
      answer();
      return false;
    }
    if (parser.content_length().value_or(0) > largest) return !refuse(http::error::body_limit);
    parser.body_limit(largest);
    return true;
  }

  void answer() {
    HttpRequest request = std::move(*exchange_->request);
    request.body = std::move(exchange_->parser.get().body());
    exchange_.reset();
    HttpResponse response = all_->handler(request);
    if (!response.later) return respond(response);
    requeue(true);
    deadline_.start(kLateAnswerTime);
    response.later([self = shared_from_this()](const HttpResponse& late) { self->respond(late); });
  }

  void requeue(bool is_welcome) {
    if (list_ == nullptr) return;
    HttpSessions::List& to = is_welcome ? all_->guests : *list_;
    to.splice(to.end(), *std::exchange(list_, &to), place_);
  }

  void respond(const HttpResponse& response) {
    requeue(response.status < 400);
    output_ = head_of(response, keeps_alive_);
    if (!wants_head_) output_ += response.body;
    written_ = 0;
    write();
  }

  void write() {
    while (socket_.is_open() && written_ < output_.size()) {
      const auto [bytes, need] = transport_.write(std::string_view(output_).substr(written_));
      if (need != Transport::Need::nothing) {
        deadline_.start(kExchangeTime);
        return await(need, &HttpSession::write);
      }
      written_ += bytes;
    }
    if (!socket_.is_open()) return;
    std::string().swap(output_);
    input_.shrink_to_fit();
    deadline_.start(keeps_alive_ ? kIdleTime : kExchangeTime);
    if (!keeps_alive_) {
      transport_.finish();
      discard();
    } else if (input_.empty() && !transport_.holds_input()) {
      await(Transport::Need::input, &HttpSession::read);
    } else {
      all_->loop.post([self = shared_from_this()] { self->read(); });  // after the others have had their turn
    }
  }

  // Closing with input unread would reset the connection, and the client might never see the answer.
  void discard() {
    std::array<char, 16 << 10> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    Transport unread(socket_.native_handle(), nullptr);
    while (discarded_ < kMostDiscarded) {
      const auto [bytes, need] = unread.read(buffer);
      if (need != Transport::Need::nothing) return await(need, &HttpSession::discard);
      discarded_ += bytes;
    }
  }

  std::shared_ptr<HttpSessions> all_;
  Socket socket_;
  Transport transport_;
  Timer deadline_;
  HttpSessions::List* list_;  // none once it is closed
  HttpSessions::List::iterator place_;
  std::optional<unsigned> peer_uid_;
  std::string peer_address_;
  std::unique_ptr<Exchange> exchange_;
  std::string input_;
  std::string output_;
  std::size_t written_ = 0;
  std::size_t discarded_ = 0;
  bool keeps_alive_ = false;
  bool wants_head_ = false;
};

void serve_connection(const std::shared_ptr<HttpSessions>& sessions, Socket socket, HttpRequest first) {
  const std::size_t strangers = sessions->strangers.size();
  const std::size_t most = sessions->limits.connections;
  if (strangers >= kMostStrangers || strangers + sessions->guests.size() >= most)
    (strangers >= kMostStrangers || strangers > most / 8 ? sessions->strangers : sessions->guests).front()->close();
  std::make_shared<HttpSession>(sessions, std::move(socket), std::move(first))->read();
}

std::string_view HttpRequest::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &HttpHeaders::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string_view HttpRequest::bearer_token() const {
  std::string_view rest = authorization;
  const std::string_view first = take_word(rest);
  // Prometheus 2.42's service discovery sends the token alone, unless its configuration names the type.
  if (trim(rest).empty()) return first;
  return to_lower(first) == "bearer" ? trim(rest) : "";
}

}  // namespace gpuward
