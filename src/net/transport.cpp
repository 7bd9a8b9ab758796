#include "net/transport.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "base/files.h"
#include "net/http.h"

namespace gpuward {

struct TlsIdentity {
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
};

namespace {

Transport::Progress plain_outcome(ssize_t result, Transport::Need if_blocked) {
  if (result > 0) return {static_cast<std::size_t>(result)};
  return {0, result < 0 && (errno == EAGAIN || errno == EINTR) ? if_blocked : Transport::Need::closing};
}

}  // namespace

Transport::Transport(int socket, const TlsIdentity* identity)
    : socket_(socket),
      is_secure_(identity != nullptr),
      tls_(is_secure_ ? SSL_new(identity->context.get()) : nullptr, SSL_free) {
  if (tls_ && SSL_set_fd(tls_.get(), socket) != 1) tls_.reset();
  if (tls_) SSL_set_accept_state(tls_.get());
}

Transport::Progress Transport::outcome_of(int result) {
  if (result > 0) return {static_cast<std::size_t>(result)};
  const int error = SSL_get_error(tls_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return {0, Need::input};
  if (error == SSL_ERROR_WANT_WRITE) return {0, Need::room};
  ERR_clear_error();
  tls_.reset();
  return {0, Need::closing};
}

Transport::Progress Transport::read(std::span<char> buffer) {
  if (!is_secure_) return plain_outcome(::recv(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT), Need::input);
  if (!tls_) return {0, Need::closing};
  ERR_clear_error();  // another's error in this thread would be taken for this connection's
  return outcome_of(SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size())));
}

Transport::Progress Transport::write(std::string_view bytes) {
  constexpr std::size_t kMostAtOnce = 1 << 20;
  bytes = bytes.substr(0, kMostAtOnce);
  if (!is_secure_)
    return plain_outcome(::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), Need::room);
  if (!tls_) return {0, Need::closing};
  ERR_clear_error();
  return outcome_of(SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

bool Transport::holds_input() const {
  return tls_ && SSL_has_pending(tls_.get()) == 1;
}

void Transport::finish() {
  if (tls_) SSL_shutdown(tls_.get());
  ::shutdown(socket_, SHUT_WR);
}

Result<std::shared_ptr<TlsIdentity>> load_tls_identity(const std::string& certificate_file,
                                                       const std::string& key_file) {
  for (const std::string& file : {certificate_file, key_file}) {
    if (const auto opened = open_to_read(file); !opened) return fail("{}: {}", file, opened.error().message);
  }
  auto identity = std::make_shared<TlsIdentity>();
  SSL_CTX* const context = identity->context.get();
  if (context == nullptr) return fail("OpenSSL cannot be set up; is its configuration sound?");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_mode(context,
                   SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });  // never prompt
  if (SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) != 1)
    return fail("{}: not a PEM certificate", certificate_file);
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return fail("{}: not the unencrypted PEM key of {}", key_file, certificate_file);
  }
  return identity;
}

}  // namespace gpuward
