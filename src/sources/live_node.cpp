#include "sources/live_node.h"

#include <unistd.h>

#include <ctime>

#include "base/child.h"
#include "base/text.h"
#include "codec/wire.h"
#include "driver/read_driver.h"
#include "model/merge.h"
#include "sources/host_probe.h"
#include "sources/kernel_log.h"
#include "sources/live_log.h"

namespace gpuward {
namespace {

Snapshot collect_host(Result<Child> probe, Deadline deadline) {
  Result<Snapshot> host = probe ? fail("no answer") : fail(probe.error());
  if (probe) {
    const ChildEnd end = probe->collect(deadline, [&](std::string_view line) { host = wire::decode<Snapshot>(line); });
    if (!host && !end.succeeded()) host = fail("reading /sys and /proc {}", end.describe());
  }
  return host ? std::move(*host)
              : Snapshot{.unchecked = {{"pci-bus", host.error().message}, {"infiniband", host.error().message}}};
}

double local_time_now() {
  const std::time_t now = unix_time_now();
  std::tm local{};
  ::localtime_r(&now, &local);
  return static_cast<double>(now + local.tm_gmtoff);
}

}  // namespace

Text read_host_name(const std::string& root) {
  // /proc answers for the reader's own namespace wherever it is mounted, so another root's name is in its /etc.
  if (!root.empty()) {
    for (const char* file : {"/etc/hostname", "/proc/sys/kernel/hostname"}) {
      if (Text name = read_attribute(root + file); name && !name->empty()) return name;
    }
  }
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? Text(name.data()) : std::nullopt;
}

Decimal read_uptime(const std::string& root) {
  const std::string text = read_attribute(root + "/proc/uptime").value_or("");
  std::string_view seconds = text;
  return take_decimal(seconds);
}

Text read_boot_id(const std::string& root) {
  return read_attribute(root + "/proc/sys/kernel/random/boot_id");
}

Snapshot read_live_node(const LiveOptions& options) {
  // Shares of the timeout. The last twentieth is for the log's last lines and the report.
  const Deadline journal_deadline = deadline_in(options.timeout * 0.3);
  const Deadline log_deadline = deadline_in(options.timeout * 0.4);
  const Deadline driver_deadline = deadline_in(options.timeout * 0.9);
  const Deadline last_deadline = deadline_in(options.timeout * 0.95);

  auto probe = Child::fork([&](const LineSink& send) {
    probe_host(options.root, log_deadline, [&](const Snapshot& so_far) { send(wire::encode(so_far)); });
  });

  // The log is read before the GPUs, so that a GPU found well is known to be so after the faults in it.
  LiveLog log;
  KernelLog kernel(options.root);
  const KernelLog::Sink sink = [&](std::string_view origin, std::string_view lines) {
    log.feed(origin, lines);
    if (options.copy_log) options.copy_log(lines);
  };
  const auto gap = kernel.read_start(journal_deadline, sink);
  kernel.read_new(log_deadline, sink);

  Snapshot node = read_driver(driver_deadline);
  node.host = read_host_name(options.root);
  node.taken_at = local_time_now();
  node.uptime = read_uptime(options.root);

  // Calls into a sick driver are often what makes it log the cause.
  const auto is_troubled = [](const Gpu& gpu) { return gpu.trouble.has_value(); };
  const bool driver_is_well = !node.gpus.empty() && std::ranges::none_of(node.gpus, is_troubled);
  if (!driver_is_well) kernel.read_new(last_deadline, sink);
  node.readings_follow_log = true;

  merge_node(node, collect_host(std::move(probe), last_deadline), Prefer::existing);
  if (kernel.was_read()) log.add_to(node);
  if (gap) node.unchecked.push_back({"kernel-log", *gap});
  node.origin.clear();
  return node;
}

}  // namespace gpuward
