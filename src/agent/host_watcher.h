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
  // The driver's files are among those probed, and nothing they say during an upgrade is of use.
  void set_paused(bool paused);

  // When the probe began whose results are held.
  [[nodiscard]] Decimal results_from() const { return results_from_; }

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
  Decimal results_from_;
  bool paused_ = false;
};

}  // namespace gpuward
