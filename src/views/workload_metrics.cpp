#include <map>

#include "base/lists.h"
#include "views/metrics.h"

namespace gpuward {
namespace {

constexpr double kMib = 1 << 20;

struct Container {
  Labels labels;
  const Holding* first = nullptr;
  double gpus = 0;
  GpuMeasures<Total> gpu;  // with a weight of 1 for each device
};

Decimal times(Decimal value, double factor) {
  return value ? Decimal(*value * factor) : std::nullopt;
}

struct Family {
  std::string_view name;
  std::string_view help;
  Decimal (*value)(const Container&);
};

// clang-format off
constexpr auto kFamilies = std::to_array<Family>({
  {"gpuward_container_gpus", "GPUs and MIG devices that the container holds.", [](const Container& c) { return Decimal(c.gpus); }},
  {"gpuward_container_gpu_utilization_ratio", "Its share of their utilisation, as a mean over them.", [](const Container& c) { return c.gpu.utilization.mean(); }},
  {"gpuward_container_gpu_sm_active_ratio", "Its share of their SM activity, as a mean over them.", [](const Container& c) { return c.gpu.sm_activity.mean(); }},
  {"gpuward_container_gpu_memory_bytes", "GPU memory that it uses.", [](const Container& c) { return times(c.gpu.memory_mib.integral(), kMib); }},
  {"gpuward_container_gpu_power_watts", "Its share of their power.", [](const Container& c) { return c.gpu.power_w.integral(); }},
  {"gpuward_container_cpus", "CPU cores that it keeps busy.", [](const Container& c) { return c.first->host.cpus; }},
  {"gpuward_container_rss_bytes", "Its resident memory.", [](const Container& c) { return times(c.first->host.rss_mib, kMib); }},
});
// clang-format on

}  // namespace

void add_slurm_jobs(const std::vector<Holding>& holdings, JobsByDevice& jobs) {
  for (const Holding& holding : holdings) {
    if (holding.workload.ref.kind == WorkloadKind::slurm)
      add_once(jobs[holding.device.number()], holding.workload.ref.id);
  }
}

void write_workload_metrics(const std::vector<Holding>& holdings, MetricsPage& page) {
  std::map<std::string_view, Container> containers;
  page.family("gpuward_container_gpu", "gauge", "1 for each GPU or MIG device that a container holds.");
  for (const Holding& holding : holdings) {
    const Workload& who = holding.workload;
    if (who.ref.kind != WorkloadKind::docker) continue;
    Container& container = containers[who.ref.id];
    if (container.first == nullptr)
      container = {{{"container_id", who.short_id()},
                    {"name", who.name.value_or(who.short_id())},
                    {"image", who.image.value_or("")}},
                   &holding};
    if (!holding.is_held) continue;
    ++container.gpus;
    add_each(container.gpu, holding.gpu, 1.0);
    page.sample(Labels(container.labels).add("uuid", holding.device.uuid), 1);
  }
  for (const Family& family : kFamilies) {
    page.family(family.name, "gauge", family.help);
    for (const auto& [id, container] : containers) page.sample(container.labels, family.value(container));
  }
}

}  // namespace gpuward
