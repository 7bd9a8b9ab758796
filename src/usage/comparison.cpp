#include "usage/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "usage/figures.h"

namespace gpuward {
namespace {

struct Run {
  const JobRecord& record;
  Figures figures{record};
};

struct Measure {
  std::string_view id;
  std::string_view label;
  Decimal (*of)(const Run&);
  std::string (*text)(Decimal);
  double least_change;       // in its own unit
  double least_share = 0.1;  // of the larger value
};

template <Total GpuMeasures<Total>::*Member>
Decimal gpu_mean(const Run& run) {
  return (run.figures.totals.*Member).mean();
}

template <Total HostMeasures<Total>::*Member>
Decimal host_mean(const Run& run) {
  return (run.record.host.*Member).mean();
}

Decimal slowest_link(const Run& run) {
  Decimal least;
  for (const DeviceUse* use : run.figures.devices) {
    if (const Decimal rate = use->totals.nvlink_bytes_per_s.mean(); rate && (!least || rate < least)) least = rate;
  }
  return least;
}

std::string duration_text(Decimal seconds) {
  return seconds ? format_duration(Seconds(*seconds)) : "";
}

using Gpus = GpuMeasures<Total>;
using Host = HostMeasures<Total>;
constexpr double kMib = 1 << 20;

// clang-format off
constexpr auto kMeasures = std::to_array<Measure>({
  {"duration_seconds", "run time", [](const Run& run) { return Decimal(run.figures.duration_s); }, duration_text, 3, 0.05},
  {"utilization", "utilisation", gpu_mean<&Gpus::utilization>, percent_text, 0.05},
  {"sm_activity", "SM activity", gpu_mean<&Gpus::sm_activity>, percent_text, 0.05},
  {"power_w", "power per GPU", gpu_mean<&Gpus::power_w>, [](Decimal watts) { return figure_text(watts, "W"); }, 10},
  {"energy_joules", "energy", [](const Run& run) { return run.figures.totals.power_w.integral(); }, energy_text, 3600},
  {"peak_memory_mib", "peak memory", [](const Run& run) { return run.figures.peak_memory_mib; }, mib_text, 16},
  {"nvlink_bytes_per_second", "NVLink throughput per GPU", gpu_mean<&Gpus::nvlink_bytes_per_s>, rate_text, 10 * kMib},
  {"least_nvlink_bytes_per_second", "NVLink throughput of the slowest GPU", slowest_link, rate_text, 10 * kMib},
  {"pcie_bytes_per_second", "PCIe throughput per GPU", gpu_mean<&Gpus::pcie_bytes_per_s>, rate_text, 10 * kMib},
  {"sm_clock_mhz", "SM clock", gpu_mean<&Gpus::sm_clock_mhz>, [](Decimal mhz) { return figure_text(mhz, "MHz"); }, 30, 0.04},
  {"temperature_c", "temperature", gpu_mean<&Gpus::temperature_c>, [](Decimal c) { return figure_text(c, "C"); }, 8},
  {"throttled", "time throttled", gpu_mean<&Gpus::throttled>, percent_text, 0.05},
  {"power_capped", "time at the power limit", gpu_mean<&Gpus::power_capped>, percent_text, 0.2},
  {"cpus", "CPUs busy", host_mean<&Host::cpus>, [](Decimal cpus) { return figure_text(cpus); }, 0.3},
  {"peak_rss_mib", "peak RSS", [](const Run& run) { return run.record.peak_rss_mib; }, mib_text, 256},
  {"read_bytes_per_second", "disk reads", host_mean<&Host::read_bytes_per_s>, rate_text, 10 * kMib},
  {"written_bytes_per_second", "disk writes", host_mean<&Host::written_bytes_per_s>, rate_text, 10 * kMib},
  {"disk_utilization", "disk utilisation", host_mean<&Host::disk_utilization>, percent_text, 0.2},
  {"io_wait", "I/O wait", host_mean<&Host::io_wait>, percent_text, 0.05},
});
// clang-format on

Contrast contrast_of(const Measure& measure, const Run& run, const Run& other) {
  const Decimal now = measure.of(run);
  const Decimal then = measure.of(other);
  Contrast contrast{std::string(measure.id), std::string(measure.label), now, then,
                    measure.text(now),       measure.text(then)};
  // What grows with time says nothing until both have ended.
  const bool grows = measure.id == "duration_seconds" || measure.id == "energy_joules";
  if (!now || !then || (grows && !(run.record.ended_at && other.record.ended_at)) ||
      std::abs(*now - *then) < std::max(measure.least_change, measure.least_share * std::max(*now, *then)))
    return contrast;
  const bool is_share = measure.text == percent_text;
  contrast.change =
      fmt::format("{} {} from {} to {}{}", measure.label, now > then ? "rose" : "fell", contrast.other_text,
                  contrast.text, is_share || *then == 0 ? "" : fmt::format(" ({:+.0f}%)", 100 * (*now / *then - 1)));
  return contrast;
}

std::string gpus_of(const Run& run) {
  std::vector<std::string> models;
  for (const DeviceUse* use : run.figures.devices)
    add_once(models, use->device.model.value_or("GPU") + (use->device.profile ? ' ' + *use->device.profile : ""));
  return fmt::format("{} x {}", run.figures.devices.size(), join(models, ", "));
}

std::string faults_of(const Run& run) {
  std::vector<std::string> ids;
  for (const Strike& strike : run.record.strikes) add_once(ids, strike.finding);
  return ids.empty() ? "none" : join(ids, ", ");
}

}  // namespace

std::vector<Contrast> compare(const JobRecord& run, const JobRecord& other) {
  const Run first{run};
  const Run second{other};
  std::vector<Contrast> contrasts;
  const auto add_property = [&](const char* id, const char* label, auto text_of) {
    Contrast& contrast = contrasts.emplace_back(
        Contrast{.id = id, .label = label, .text = text_of(first), .other_text = text_of(second)});
    if (contrast.text != contrast.other_text && !contrast.text.empty() && !contrast.other_text.empty())
      contrast.change = fmt::format("{} went from {} to {}", label, contrast.other_text, contrast.text);
  };
  add_property("gpus", "GPUs", gpus_of);
  add_property("nodes", "nodes",
               [](const Run& each) { return std::to_string(each.record.workload.nodes.value_or(1)); });
  add_property("cpus_given", "CPUs given", [](const Run& each) { return figure_text(each.record.workload.cpus); });
  add_property("driver", "driver", [](const Run& each) { return each.record.driver.value_or(""); });
  add_property("image", "image", [](const Run& each) { return each.record.workload.image.value_or(""); });
  add_property("faults", "faults", faults_of);
  for (const Measure& measure : kMeasures) contrasts.push_back(contrast_of(measure, first, second));
  std::erase_if(contrasts, [](const Contrast& each) { return each.text.empty() && each.other_text.empty(); });
  return contrasts;
}

}  // namespace gpuward
