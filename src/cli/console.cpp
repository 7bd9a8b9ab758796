#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"

namespace gpuward {

int print_result(std::string_view text, int status) {
  const auto written = write_all(STDOUT_FILENO, text);
  if (written || errno == EPIPE) return status;
  print_error("cannot write the result: " + written.error().message);
  return status == 0 ? kExitUnknown : status;
}

void print_error(std::string_view message) {
  static_cast<void>(write_all(STDERR_FILENO, fmt::format("gpuward: {}\n", printable(message))));
}

int usage_error(std::string_view message) {
  print_error(message);
  return kExitUsage;
}

int print_failure(const Error& error) {
  print_error(error.message);
  return kExitUnknown;
}

Style stdout_style() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  Style style;
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return style;
  style.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  if (size.ws_col > 0) style.width = std::clamp<std::size_t>(size.ws_col, 60, 120);
  return style;
}

}  // namespace gpuward
