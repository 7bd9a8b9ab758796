#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/result.h"
#include "base/time.h"

namespace gpuward {

struct ChildEnd {
  enum class How { exited, killed_by_signal, timed_out };
  How how = How::exited;
  int code = 0;  // exit status or signal number

  [[nodiscard]] bool succeeded() const { return how == How::exited && code == 0; }
  [[nodiscard]] std::string describe() const;
};

struct SpawnOptions {
  std::vector<std::pair<std::string, std::string>> environment;  // on top of this process's own
  bool with_errors = false;                                      // read its standard error too
};

using LineSink = std::function<void(std::string_view line)>;

// A process that reports in lines and can be abandoned. It holds none of the parent's descriptors, so one that is stuck
// in the kernel keeps no caller's pipe open.
class Child {
 public:
  // Runs `work` in a forked copy of this process, which must have a single thread. The sink is thread-safe.
  static Result<Child> fork(const std::function<void(const LineSink&)>& work);

  // Runs a program from PATH, without a shell, and reads its standard output. Status 127 means that it was not found.
  static Result<Child> spawn(const std::vector<std::string>& arguments, std::string_view input = {},
                             const SpawnOptions& options = {});

  Child(Child&& other) noexcept
      : pid_(std::exchange(other.pid_, -1)), output_(std::move(other.output_)), partial_(std::move(other.partial_)) {}
  Child& operator=(Child&&) = delete;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Delivers lines until the child ends. At the deadline it is killed and, if it cannot die, left behind.
  ChildEnd collect(Deadline deadline, const LineSink& on_line);

  // The same in steps, for an event loop. Only read_lines() can block, and not once output() is readable.
  [[nodiscard]] int output() const { return output_.get(); }
  bool read_lines(const LineSink& on_line);      // false at the end of the output
  void read_remaining(const LineSink& on_line);  // what is waiting now
  void kill() const;
  std::optional<ChildEnd> try_reap(bool with_its_group = false);

 private:
  Child(pid_t pid, Fd output) : pid_(pid), output_(std::move(output)) {}
  static Result<Child> start(const std::function<void(int output)>& in_child);
  std::optional<ChildEnd> reap(Deadline deadline);
  void abandon();

  pid_t pid_;
  Fd output_;
  std::string partial_;  // a line that has not ended yet
};

}  // namespace gpuward
