#pragma once

#include <functional>
#include <string>

#include "agent/job.h"
#include "model/snapshot.h"

namespace gpuward {

// Probes /sys and /proc now and then, in a child process.
class HostWatcher {
 public:
  HostWatcher(EventLoop& loop, std::string root, std::function<void()> on_probe);

  void configure(Seconds interval, Seconds timeout);
  void probe_soon();
  [[nodiscard]] bool has_probed() const { return has_probed_; }

  void add_to(Snapshot& node) const;

 private:
  void probe();

  std::string root_;
  std::function<void()> on_probe_;
  Job job_;
  Timer timer_;
  Seconds interval_{0};
  Seconds timeout_{0};
  Snapshot host_;
  double probed_at_ = 0;
  bool has_probed_ = false;
};

}  // namespace gpuward
