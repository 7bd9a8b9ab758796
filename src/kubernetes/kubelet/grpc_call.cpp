#include "kubernetes/kubelet/grpc_call.h"

#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <memory>
#include <optional>

#include "base/files.h"
#include "base/text.h"
#include "net/socket_path.h"

namespace gpuward::kubelet {
namespace {

constexpr std::size_t kLargestAnswer = std::size_t{16} << 20;
constexpr std::size_t kPrefixBytes = 5;  // before each message: whether it is compressed, and its length

struct Reply {
  std::string body;
  std::optional<std::string> status;
  std::string message;
  bool has_ended = false;
};

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

int on_header(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, const std::uint8_t* name,
              std::size_t name_size, const std::uint8_t* value, std::size_t value_size, std::uint8_t /*flags*/,
              void* context) {
  constexpr std::size_t kLongestText = 300;
  Reply& reply = *static_cast<Reply*>(context);
  const std::string_view text = as_text(value, std::min(value_size, kLongestText));
  if (as_text(name, name_size) == "grpc-status") reply.status = text;
  if (as_text(name, name_size) == "grpc-message") reply.message = replace_all(text, "%20", " ");
  return 0;
}

int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t /*stream*/, const std::uint8_t* data,
            std::size_t size, void* context) {
  static_cast<Reply*>(context)->body.append(as_text(data, size));
  return 0;
}

int on_close(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint32_t /*error*/, void* context) {
  static_cast<Reply*>(context)->has_ended = true;
  return 0;
}

ssize_t give_empty_message(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint8_t* buffer,
                           std::size_t room, std::uint32_t* flags, nghttp2_data_source* /*source*/, void* /*context*/) {
  if (room < kPrefixBytes) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  std::fill_n(buffer, kPrefixBytes, 0);
  *flags |= NGHTTP2_DATA_FLAG_EOF;
  return kPrefixBytes;
}

// nghttp2 copies these, and never writes to them.
nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

using Session = std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)>;

Result<Session> open_session(std::string_view method, Reply& reply) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_session* made = nullptr;
  if (nghttp2_session_callbacks_new(&callbacks) == 0) {
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    if (nghttp2_session_client_new(&made, callbacks, &reply) != 0) made = nullptr;
    nghttp2_session_callbacks_del(callbacks);
  }
  Session session(made, nghttp2_session_del);
  const std::array headers{header(":method", "POST"), header(":scheme", "http"),
                           header(":path", method),   header(":authority", "localhost"),
                           header("te", "trailers"),  header("content-type", "application/grpc")};
  const nghttp2_data_provider body{{}, give_empty_message};
  if (!session || nghttp2_submit_settings(made, NGHTTP2_FLAG_NONE, nullptr, 0) != 0 ||
      nghttp2_submit_request(made, nullptr, headers.data(), headers.size(), &body, nullptr) < 0)
    return fail("there is no memory for the call");
  return session;
}

class Connection {
 public:
  explicit Connection(Seconds timeout) : timeout_(timeout), deadline_(deadline_in(timeout)) {}

  Result<void> open(const std::string& path) {
    const SocketPath name(path);
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    name.name().copy(address.sun_path, sizeof address.sun_path - 1);
    socket_ = Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!socket_ || ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      return fail("{}", errno_text());
    return {};
  }

  Result<void> send_pending(nghttp2_session* session) const {
    const std::uint8_t* data = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session, &data)) > 0;) {
      for (std::string_view rest = as_text(data, size); !rest.empty();) {
        if (auto ready = wait_for(POLLOUT); !ready) return ready;
        const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) return fail("{}", errno_text());
        rest.remove_prefix(std::max<ssize_t>(sent, 0));
      }
    }
    return {};
  }

  Result<void> receive(nghttp2_session* session) const {
    if (auto ready = wait_for(POLLIN); !ready) return ready;
    std::array<std::uint8_t, 16384> buffer{};
    const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (size < 0) return errno == EAGAIN ? Result<void>() : fail("{}", errno_text());
    if (size == 0) return fail("it closed the connection without an answer");
    if (nghttp2_session_mem_recv(session, buffer.data(), size) < 0) return fail("its answer is not HTTP/2");
    return {};
  }

 private:
  [[nodiscard]] Result<void> wait_for(short event) const {
    while (time_left(deadline_) > Seconds(0)) {
      pollfd watched{socket_.get(), event, 0};
      const int ready = ::poll(&watched, 1, static_cast<int>(std::ceil(time_left(deadline_).count() * 1000)));
      if (ready > 0) return {};
      if (ready < 0 && errno != EINTR) return fail("{}", errno_text());
    }
    return fail("it gave no answer in {}", format_duration(timeout_));
  }

  Seconds timeout_;
  Deadline deadline_;
  Fd socket_;
};

Result<std::string> message_in(const Reply& reply) {
  if (!reply.status) return fail("its answer is not gRPC");
  if (reply.status != "0") return fail("it answered with gRPC status {}: {}", *reply.status, reply.message);
  const std::string& body = reply.body;
  if (body.size() < kPrefixBytes) return fail("its answer has no message");
  if (body[0] != 0) return fail("its answer is compressed, which was not asked for");
  std::size_t length = 0;
  for (std::size_t i = 1; i < kPrefixBytes; ++i) length = length << 8 | static_cast<unsigned char>(body[i]);
  if (length != body.size() - kPrefixBytes) return fail("its answer is not as long as it says");
  return body.substr(kPrefixBytes);
}

}  // namespace

Result<std::string> call_grpc(const std::string& socket, std::string_view method, Seconds timeout) {
  Connection connection(timeout);
  if (const auto opened = connection.open(socket); !opened) return fail(opened.error());
  Reply reply;
  const auto session = open_session(method, reply);
  if (!session) return fail(session.error());
  while (!reply.has_ended) {
    if (const auto sent = connection.send_pending(session->get()); !sent) return fail(sent.error());
    if (reply.has_ended || nghttp2_session_want_read(session->get()) == 0) break;
    if (const auto received = connection.receive(session->get()); !received) return fail(received.error());
    if (reply.body.size() > kLargestAnswer) return fail("its answer is longer than {} MiB", kLargestAnswer >> 20);
  }
  return message_in(reply);
}

}  // namespace gpuward::kubelet
