#include "diag/test_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuward {

TestLog::TestLog(std::string root) : kernel_(std::move(root)) {
  kernel_.read_new(deadline_in(Seconds(5)), [](std::string_view /*origin*/, std::string_view /*lines*/) {});
}

void TestLog::read_new() {
  kernel_.read_new(deadline_in(Seconds(0.1)),
                   [this](std::string_view origin, std::string_view lines) { log_.feed(origin, lines); });
}

void TestLog::add_to(Snapshot& node, const std::vector<GpuWatch::Xid>& reported) {
  read_new();
  if (kernel_.descriptor() < 0) {
    for (const auto& [device, code] : reported) {
      log_.feed("NVML", fmt::format("[{:.6f}] NVRM: Xid (PCI:{}): {}, reported by NVML\n", node.uptime.value_or(0),
                                    device.text(), code));
    }
  }
  log_.add_to(node);
}

double newest_log_time(const Snapshot& node) {
  double newest = 0;
  for (const BootLog& boot : node.boots) newest = std::max(newest, boot.uptime ? boot.uptime->last : 0);
  return newest;
}

double newest_log_time(const std::string& root) {
  LiveLog log;
  KernelLog(root).read_new(deadline_in(Seconds(5)),
                           [&](std::string_view origin, std::string_view lines) { log.feed(origin, lines); });
  Snapshot node;
  log.add_to(node);
  return newest_log_time(node);
}

}  // namespace gpuward
