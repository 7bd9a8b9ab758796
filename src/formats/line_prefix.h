#pragma once

#include <string>
#include <string_view>

namespace gpuward {

// A line that a program printed, split from what loggers and launchers put before it.
struct PrefixedLine {
  std::string_view text;
  std::string origin;         // the prefixes less times and process ids: the same for all lines of one output
  std::string_view host;      // or a list, as "gpu[01-02]"
  std::string_view task;      // "3" or "pod/x", if no host is named after it
  std::string_view program;   // "prolog[12]", in a journal or syslog
  bool is_from_host = false;  // pdsh ran the program on `host`, whereas a log may have it from a launcher there
  int layers = 0;
};

constexpr int kMostPrefixes = 6;

// Takes off, in any order: times, a journal's or syslog's host and tag, and the labels of pdsh, clush, srun, mpirun and
// kubectl.
PrefixedLine split_prefixes(PrefixedLine line, int most_layers = kMostPrefixes);

// What stands for a host's name where only a task is known: "task 3", or "task 3 of login1".
std::string name_of_task(std::string_view task, std::string_view launcher);
bool is_task_name(std::string_view name);

}  // namespace gpuward
