#include "cli/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "base/files.h"
#include "base/text.h"

namespace gpuward {
namespace {

volatile std::sig_atomic_t was_signalled = 0;

extern "C" void note_signal(int /*signal*/) {
  was_signalled = 1;
}

void send(std::string_view text) {
  static_cast<void>(write_all(STDOUT_FILENO, text));
}

}  // namespace

Screen::Screen() : reads_keys_(::tcgetattr(STDIN_FILENO, &saved_) == 0) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(signal, note_signal));
  termios keys = saved_;
  keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keys.c_cc[VSUSP] = _POSIX_VDISABLE;  // a stopped program could not put the terminal back
  if (reads_keys_) ::tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  send("\x1b[?1049h\x1b[?25l\x1b[?7l");  // the alternate screen, no cursor, no wrapping
}

Screen::~Screen() {
  send("\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (reads_keys_) ::tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
}

void Screen::show(std::string_view text) {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  std::string frame = "\x1b[H";
  for (int row = 1; !text.empty() && row != size.ws_row; ++row)
    frame.append("\x1b[2K").append(take_line(text)).append("\n");
  send(frame + "\x1b[J");
}

bool Screen::wait(Seconds span) const {
  pollfd keyboard{.fd = reads_keys_ ? STDIN_FILENO : -1, .events = POLLIN};
  if (was_signalled == 0 && ::poll(&keyboard, 1, static_cast<int>(span.count() * 1000)) > 0) {
    char key = 0;
    if (::read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q') return false;
  }
  return was_signalled == 0;
}

}  // namespace gpuward
