#pragma once

#include <memory>
#include <span>
#include <string_view>

struct ssl_st;

namespace gpuward {

struct TlsIdentity;

// A server's end of a socket that never blocks, with or without TLS. Asio's own TLS stream keeps 70 KiB of buffers for
// each connection, and a hub has ten thousand that are idle.
class Transport {
 public:
  enum class Need { nothing, input, room, closing };
  struct Progress {
    std::size_t bytes = 0;
    Need need = Need::nothing;  // before there can be any
  };

  Transport(int socket, const TlsIdentity* identity);

  Progress read(std::span<char> buffer);
  Progress write(std::string_view bytes);
  [[nodiscard]] bool holds_input() const;  // that the socket no longer shows
  void finish();                           // says that nothing more will be written

 private:
  Progress outcome_of(int result);

  int socket_;
  bool is_secure_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace gpuward
