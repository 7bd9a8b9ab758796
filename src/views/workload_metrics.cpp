#include <fmt/core.h>

#include <map>

#include "base/lists.h"
#include "views/metrics.h"

namespace gpuward {
namespace {

constexpr double kMib = 1 << 20;

struct Holder {
  Labels labels;
  const Holding* first = nullptr;
  double gpus = 0;
  GpuMeasures<Total> gpu;  // with a weight of 1 for each device
};

Decimal times(Decimal value, double factor) {
  return value ? Decimal(*value * factor) : std::nullopt;
}

struct Family {
  std::string_view name;  // after "gpuward_container_" or "gpuward_pod_"
  std::string_view help;
  Decimal (*value)(const Holder&);
};

// clang-format off
constexpr auto kFamilies = std::to_array<Family>({
  {"gpus", "GPUs and MIG devices that it holds.", [](const Holder& h) { return Decimal(h.gpus); }},
  {"gpu_utilization_ratio", "Its share of their utilisation, as a mean over them.", [](const Holder& h) { return h.gpu.utilization.mean(); }},
  {"gpu_sm_active_ratio", "Its share of their SM activity, as a mean over them.", [](const Holder& h) { return h.gpu.sm_activity.mean(); }},
  {"gpu_memory_bytes", "GPU memory that it uses.", [](const Holder& h) { return times(h.gpu.memory_mib.integral(), kMib); }},
  {"gpu_power_watts", "Its share of their power.", [](const Holder& h) { return h.gpu.power_w.integral(); }},
  {"cpus", "CPU cores that it keeps busy.", [](const Holder& h) { return h.first->host.cpus; }},
  {"rss_bytes", "Its resident memory.", [](const Holder& h) { return times(h.first->host.rss_mib, kMib); }},
});
// clang-format on

Labels labels_of(const Workload& who) {
  if (who.ref.kind == WorkloadKind::pod)
    return {{"namespace", who.name_space.value_or("")}, {"pod", who.name.value_or(who.ref.id)}};
  return {
      {"container_id", who.short_id()}, {"name", who.name.value_or(who.short_id())}, {"image", who.image.value_or("")}};
}

void write_holders(const std::vector<Holding>& holdings, WorkloadKind kind, std::string_view noun, MetricsPage& page) {
  std::map<std::string_view, Holder> holders;
  std::string name = fmt::format("gpuward_{}_gpu", noun);
  page.family(name, "gauge", "1 for each GPU or MIG device that it holds.");
  for (const Holding& holding : holdings) {
    if (holding.workload.ref.kind != kind) continue;
    Holder& holder = holders[holding.workload.ref.id];
    if (holder.first == nullptr) holder = {labels_of(holding.workload), &holding};
    if (!holding.is_held) continue;
    ++holder.gpus;
    add_each(holder.gpu, holding.gpu, 1.0);
    page.sample(Labels(holder.labels).add("uuid", holding.device.uuid), 1);
  }
  if (holders.empty()) return;
  for (const Family& family : kFamilies) {
    name = fmt::format("gpuward_{}_{}", noun, family.name);
    page.family(name, "gauge", family.help);
    for (const auto& [id, holder] : holders) page.sample(holder.labels, family.value(holder));
  }
}

}  // namespace

void add_slurm_jobs(const std::vector<Holding>& holdings, JobsByDevice& jobs) {
  for (const Holding& holding : holdings) {
    if (holding.workload.ref.kind == WorkloadKind::slurm)
      add_once(jobs[holding.device.number()], holding.workload.ref.id);
  }
}

void write_workload_metrics(const std::vector<Holding>& holdings, MetricsPage& page) {
  write_holders(holdings, WorkloadKind::docker, "container", page);
  write_holders(holdings, WorkloadKind::pod, "pod", page);
}

}  // namespace gpuward
