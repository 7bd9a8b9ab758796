#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/time.h"
#include "model/gpu.h"

namespace gpuward {

// The live kernel log: /dev/kmsg, and the journal for what the ring buffer has dropped.
class KernelLog {
 public:
  // Gets whole lines, each with its newline, and the name of where they came from.
  using Sink = std::function<void(std::string_view origin, std::string_view lines)>;

  explicit KernelLog(std::string root);

  // Delivers the current boot from its start up to the oldest record in the ring, and returns why any of that could
  // not be read.
  std::optional<std::string> read_start(Deadline deadline, const Sink& sink);

  // Delivers what was logged since the last read.
  void read_new(Deadline deadline, const Sink& sink);

  // /dev/kmsg, or -1.
  [[nodiscard]] int descriptor() const { return ring_ ? ring_->get() : -1; }

  // Whether records were overwritten before they could be read.
  [[nodiscard]] bool was_overtaken() const { return was_overtaken_; }
  [[nodiscard]] bool was_read() const { return was_read_; }

 private:
  std::optional<std::string_view> next_lines();
  Result<void> read_journal(Decimal before_uptime, Deadline deadline, const Sink& sink);

  std::string root_;
  Result<Fd> ring_;
  std::string buffer_;
  std::size_t delivered_ = 0;
  bool was_read_ = false;
  bool was_overtaken_ = false;
};

}  // namespace gpuward
