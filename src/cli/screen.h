#pragma once

#include <termios.h>

#include <string_view>

#include "base/time.h"

namespace gpuward {

// The terminal's alternate screen, with keys read one at a time. Puts everything back when it is destroyed.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen(Screen&&) = delete;
  Screen& operator=(const Screen&) = delete;
  Screen& operator=(Screen&&) = delete;
  ~Screen();

  // Replaces what is shown. Lines that do not fit are left out.
  static void show(std::string_view text);

  // False if the user has asked to leave: q, Ctrl-C, or a signal.
  [[nodiscard]] bool wait(Seconds span) const;

 private:
  termios saved_{};
  bool reads_keys_;
};

}  // namespace gpuward
