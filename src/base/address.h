#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gpuward {

struct HostPort {
  std::string host;  // without brackets; may be empty
  std::uint16_t port = 0;
};

// "HOST:PORT" or "[::1]:PORT". The port may be left out if there is a usual one.
Result<HostPort> parse_host_port(std::string_view text, std::optional<std::uint16_t> usual_port = std::nullopt);

// "localhost", 127.0.0.0/8 or ::1. No name is looked up.
bool is_loopback(std::string_view host);

struct Url {
  bool tls = false;
  HostPort server;
  std::string authority;
  std::string target;
};

// An http or https URL. Errors never quote it, since a webhook's URL is often its secret.
Result<Url> parse_url(std::string_view text);

}  // namespace gpuward
