#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

volatile std::sig_atomic_t interrupted = 0;

extern "C" void note_interruption(int /*signal*/) {
  interrupted = 1;
}

}  // namespace

Progress::Progress() : is_terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (is_terminal_ && !line_.empty()) static_cast<void>(write_all(STDERR_FILENO, kClearLine));
}

void Progress::show(std::string_view step, Seconds left) {
  const auto seconds = static_cast<int>(left.count());
  const std::string line =
      printable(step) + (seconds > 0 ? fmt::format(", {}:{:02} left", seconds / 60, seconds % 60) : "");
  if (is_terminal_ ? line == line_ : step == step_) return;
  step_ = step;
  line_ = line;
  static_cast<void>(write_all(STDERR_FILENO, is_terminal_ ? std::string(kClearLine) + line : line + '\n'));
}

bool was_interrupted() {
  [[maybe_unused]] static const bool is_listening = [] {
    // A stopped process would leave its children at work, with nobody to watch them.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGTSTP}) {
      // Under nohup, or in the background of a script, the signal is not meant for this process.
      if (std::signal(signal, note_interruption) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
    }
    return true;
  }();
  return interrupted != 0;
}

}  // namespace gpuward
