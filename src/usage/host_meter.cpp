#include "usage/host_meter.h"

#include <algorithm>

namespace gpuward {
namespace {

// A sum over processes falls when one leaves it, and then says nothing of that span.
Decimal rate(Decimal before, Decimal now, Decimal span) {
  return before && now >= before && span > 0 ? Decimal((*now - *before) / *span) : std::nullopt;
}

Decimal as_share(Decimal value) {
  return value ? Decimal(std::min(*value, 1.0)) : std::nullopt;
}

HostMeasures<Decimal> node_readings(const NodeCounters& before, const NodeCounters& now, double span) {
  HostMeasures<Decimal> readings;
  readings.io_wait = as_share(rate(before.io_wait_ticks, now.io_wait_ticks, rate(before.cpu_ticks, now.cpu_ticks, 1)));
  for (const NodeCounters::Disk& disk : now.disks) {
    const auto earlier = std::ranges::find(before.disks, disk.name, &NodeCounters::Disk::name);
    if (earlier == before.disks.end()) continue;
    if (const Decimal busy = as_share(rate(earlier->busy_s, disk.busy_s, span)); busy > readings.disk_utilization) {
      readings.disk_utilization = busy;
      readings.disk_bytes_per_s = rate(earlier->bytes, disk.bytes, span);
    }
  }
  return readings;
}

}  // namespace

std::vector<HostSpan> spans_between(const HostLook& earlier, const HostLook& later) {
  const double span = later.at - earlier.at;
  const HostMeasures<Decimal> node = node_readings(earlier.node, later.node, span);
  std::map<WorkloadRef, HostCounters> known;
  for (const auto& [ref, counters] : earlier.workloads) known[ref] = counters;
  std::vector<HostSpan> spans;
  for (const auto& [ref, now] : later.workloads) {
    const HostCounters& before = known[ref];
    HostMeasures<Decimal>& readings = spans.emplace_back(HostSpan{ref, earlier.at, later.at, node}).readings;
    readings.cpus = rate(before.cpu_s, now.cpu_s, span);
    readings.rss_mib = now.rss_mib;
    readings.read_bytes_per_s = rate(before.read_bytes, now.read_bytes, span);
    readings.written_bytes_per_s = rate(before.written_bytes, now.written_bytes, span);
    readings.io_stall = as_share(rate(before.io_stall_s, now.io_stall_s, span));
  }
  return spans;
}

}  // namespace gpuward
