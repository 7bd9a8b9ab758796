#include "net/http_stream.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <limits>

#include "net/unix_socket.h"

namespace gpuward {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kPieceSize = 256 << 10;

}  // namespace

struct HttpStream::State {
  // False at the end of the stream.
  Result<bool> fill() {
    const auto space = received.prepare(kPieceSize - std::min(received.size(), kPieceSize / 2));
    const auto count = receive_some(socket, {static_cast<char*>(space.data()), space.size()});
    if (!count) return fail(count.error());
    received.commit(*count);
    needs_more = false;
    return *count > 0;
  }

  Result<void> parse() {
    boost::system::error_code error;
    received.consume(parser.put(received.data(), error));
    needs_more = error == http::error::need_more;
    if (error && !needs_more && error != http::error::need_buffer) return fail("{}", error.message());
    if (received.size() > 2 * kPieceSize) return fail("the answer is not HTTP");
    return {};
  }

  Fd socket;
  boost::beast::flat_buffer received;
  http::response_parser<http::buffer_body> parser;
  std::unique_ptr<char[]> piece = std::make_unique_for_overwrite<char[]>(kPieceSize);
  bool needs_more = false;
  bool is_upgraded = false;
  bool is_uploading = false;
};

Result<HttpStream> HttpStream::open(const std::string& socket, const Request& request, Seconds patience) {
  auto connected = connect_to_socket(socket, patience);
  if (!connected) return fail(connected.error());
  auto state = std::make_shared<State>();
  state->socket = std::move(*connected);
  state->is_upgraded = request.kind == Request::Kind::upgrade;
  state->parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  state->parser.header_limit(64 << 10);
  state->parser.skip(request.method == "HEAD");

  const std::string head =
      fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: gpuward\r\n{}\r\n{}\r\n\r\n", request.method,
                  request.target, state->is_upgraded ? "Connection: Upgrade\r\nUpgrade: tcp" : "Connection: close",
                  request.kind == Request::Kind::upload
                      ? "Content-Type: application/x-tar\r\nTransfer-Encoding: chunked"
                      : fmt::format("Content-Type: application/json\r\nContent-Length: {}", request.json.size()));
  return send_all(state->socket, head, request.json).map([&] { return HttpStream(state); });
}

// Each chunk's heading also ends the chunk before it.
Result<void> HttpStream::write(std::string_view piece) {
  const std::string heading =
      fmt::format("{}{:x}\r\n", std::exchange(state_->is_uploading, true) ? "\r\n" : "", piece.size());
  return send_all(state_->socket, heading, piece.empty() ? "\r\n" : piece);
}

Result<unsigned> HttpStream::read_head() {
  constexpr unsigned kFirstFailure = 300;
  State& state = *state_;
  while (!state.parser.is_header_done()) {
    const auto has_more = state.fill();
    if (!has_more) return fail(has_more.error());
    if (!*has_more) return fail("it closed the connection");
    if (const auto parsed = state.parse(); !parsed) return fail(parsed.error());
  }
  state.parser.eager(true);
  const unsigned status = state.parser.get().result_int();
  state.is_upgraded = state.is_upgraded && status < kFirstFailure;
  return status;
}

std::string HttpStream::header(std::string_view name) const {
  const auto value = state_->parser.get()[{name.data(), name.size()}];
  return {value.data(), value.size()};
}

bool HttpStream::has_buffered() const {
  return (state_->received.size() > 0 && !state_->needs_more) || (!state_->is_upgraded && state_->parser.is_done());
}

Result<std::optional<std::string_view>> HttpStream::read() {
  State& state = *state_;
  if (!state.is_upgraded && state.parser.is_done()) return std::nullopt;
  if (!has_buffered()) {
    const auto has_more = state.fill();
    if (!has_more) return fail(has_more.error());
    if (!*has_more && (state.is_upgraded || state.parser.need_eof())) return std::nullopt;
    if (!*has_more) return fail("it closed the connection in the middle of its answer");
  }
  if (state.is_upgraded) {
    const std::string_view all(static_cast<const char*>(state.received.data().data()), state.received.size());
    state.received.consume(all.size());
    return all;
  }
  auto& body = state.parser.get().body();
  body.data = state.piece.get();
  body.size = kPieceSize;
  if (const auto parsed = state.parse(); !parsed) return fail(parsed.error());
  return std::string_view(state.piece.get(), kPieceSize - body.size);
}

Result<std::string> HttpStream::read_rest() {
  std::string body;
  while (body.size() < kPieceSize) {
    const auto piece = read();
    if (!piece) return fail(piece.error());
    if (!*piece) break;
    body += **piece;
  }
  return body;
}

const Fd& HttpStream::socket() const {
  return state_->socket;
}

}  // namespace gpuward
