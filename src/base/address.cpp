#include "base/address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {

Result<HostPort> parse_host_port(std::string_view text, std::optional<std::uint16_t> usual_port) {
  const bool bracketed = take(text, "[");
  const std::string_view host = text.substr(0, text.find(bracketed ? ']' : ':'));
  text.remove_prefix(host.size());
  if (bracketed && !take(text, "]")) return fail("its brackets do not pair up");
  if (text.empty() && usual_port) return HostPort{std::string(host), *usual_port};
  const auto port = take(text, ":") ? take_unsigned(text) : std::nullopt;
  if (!port || *port > 65535 || !text.empty()) return fail("it must be HOST:PORT, with a port up to 65535");
  return HostPort{std::string(host), static_cast<std::uint16_t>(*port)};
}

bool is_loopback(std::string_view host) {
  in_addr address{};
  if (::inet_pton(AF_INET, std::string(host).c_str(), &address) == 1)
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return host == "::1" || to_lower(host) == "localhost";
}

Result<Url> parse_url(std::string_view text) {
  Url url{.tls = take(text, "https://")};
  if (!url.tls && !take(text, "http://")) return fail("it must start with http:// or https://");
  if (std::ranges::any_of(text, [](char c) { return c <= ' ' || c == '\x7f'; }))
    return fail("it has a space, or a character that needs a % code");
  text = text.substr(0, text.find('#'));
  url.authority = text.substr(0, text.find_first_of("/?"));
  if (contains(url.authority, "@")) return fail("a user name in it is not supported");
  const auto server = parse_host_port(url.authority, url.tls ? 443 : 80);
  if (!server || server->host.empty()) return fail("it has no valid host and port");
  url.server = *server;
  text.remove_prefix(url.authority.size());
  url.target = fmt::format("{}{}", text.starts_with('/') ? "" : "/", text);
  return url;
}

}  // namespace gpuward
