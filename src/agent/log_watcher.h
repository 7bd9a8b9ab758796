#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "net/event_loop.h"
#include "sources/kernel_log.h"
#include "sources/live_log.h"

namespace gpuward {

// Follows the kernel log, and gathers this boot's events from it, from an earlier run of the agent, and from NVML.
class LogWatcher {
 public:
  struct Handlers {
    std::function<bool(std::string_view line)> on_line;  // for the site's patterns; true if the line is worth keeping
    std::function<void(std::string_view line)> on_line_worth_keeping;  // the first of each event
    std::function<void(const Signature& latest)> on_events;
  };

  LogWatcher(EventLoop& loop, const std::string& root, Handlers handlers);

  // Reads the boot so far, and goes on to follow it.
  void start(Seconds timeout);

  // Lines that an earlier run kept, which the ring buffer may have dropped since.
  void recall(const std::vector<std::string>& lines);

  // NVML tells of an Xid too, but without its text. It counts only if the log does not show it.
  void note_xid(const PciAddress& device, std::int64_t code, Decimal uptime);

  void add_to(Snapshot& node) const;
  // Devices with a critical event that was read after this time on the steady clock.
  [[nodiscard]] std::vector<std::optional<PciAddress>> faults_since(double time) const;

 private:
  struct ReportedXid {
    PciAddress device;
    std::int64_t code = 0;
    double uptime = 0;
  };

  void take(LiveLog& log, std::string_view origin, std::string_view lines);
  void read_new();
  void follow();
  void settle_reported_xids();

  EventLoop& loop_;
  std::string root_;
  Handlers handlers_;
  KernelLog kernel_;
  Text gap_;
  LiveLog logged_;
  LiveLog recalled_;
  LiveLog reported_;
  std::vector<ReportedXid> unsettled_;
  Fd notifier_;
  ReadWatch watch_;
  Timer more_;
  Timer settle_;
  std::map<std::optional<PciAddress>, double> last_fault_at_;
};

}  // namespace gpuward
