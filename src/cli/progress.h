#pragma once

#include <string>
#include <string_view>

#include "base/time.h"

namespace gpuward {

// Shows on standard error what a long command is doing: on a terminal in one line that is rewritten, and elsewhere in a
// line for each step.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress();

  void show(std::string_view step, Seconds left);

 private:
  bool is_terminal_;
  std::string step_;
  std::string line_;
};

// From the first call on, Ctrl-C, Ctrl-Z, SIGTERM and SIGHUP only make this true, so that the command can end in order.
bool was_interrupted();

}  // namespace gpuward
