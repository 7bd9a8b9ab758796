#include "base/journal.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"

namespace gpuward {

void journal_line(std::string_view text) {
  constexpr std::size_t kLongest = 900;  // spelled out, it still fits the page that poll() promises
  pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT};
  if (::poll(&writable, 1, 0) == 1)
    static_cast<void>(write_all(STDERR_FILENO, fmt::format("gpuward: {}\n", printable(text.substr(0, kLongest)))));
}

void tell_systemd(std::string_view state) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view name = variable != nullptr ? variable : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.empty() || name.size() >= sizeof address.sun_path) return;
  name.copy(address.sun_path, name.size());
  if (name.front() == '@') address.sun_path[0] = '\0';
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ::sendto(socket.get(), state.data(), state.size(), MSG_DONTWAIT | MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size()));
}

}  // namespace gpuward
