#pragma once

#include <fmt/core.h>

#include <string_view>

// What a service tells whoever runs it.

namespace gpuward {

// One line on standard error. It is dropped if nobody is reading, since waiting would stop the service.
void journal_line(std::string_view text);

template <class... Args>
void journal(fmt::format_string<Args...> format, Args&&... args) {
  journal_line(fmt::format(format, std::forward<Args>(args)...));
}

// sd_notify(3). Does nothing outside systemd.
void tell_systemd(std::string_view state);

}  // namespace gpuward
