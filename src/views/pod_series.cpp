#include "views/pod_series.h"

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

// A series with one label twice, or with a reserved one, would cost the whole page. Under honorLabels, a pod's `job` or
// `instance` would replace the target's, and move the series to another node.
bool is_taken(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"gpu", "UUID", "pci_bus_id", "device", "modelName", "Hostname", "hostname", "pod", "namespace", "container",
       "pod_uid", "vgpu", "hpc_job", "err_code", "err_msg", "job", "instance"});
  constexpr auto kStarts = std::to_array<std::string_view>({"__", "DCGM_FI_", "GPU_I_", "dra_"});
  return holds(kNames, name) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

void add_pods_own(const std::vector<PodLabel>& own, Labels& labels) {
  std::vector<std::string> names;
  for (const auto& [key, value] : own) {
    std::string name = key.empty() || is_digit(key.front()) ? '_' + key : key;
    std::ranges::replace_if(
        name, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
    if (is_taken(name) || holds(names, name)) continue;
    labels.add(names.emplace_back(std::move(name)), value);
  }
}

Labels labels_of(const Holding& holding, const DeviceGrant& grant, bool with_uid) {
  const Workload& pod = holding.workload;
  Labels labels{
      {"container", grant.container}, {"namespace", pod.name_space.value_or("")}, {"pod", pod.name.value_or("")}};
  if (with_uid && pod.unique_id) labels.add("pod_uid", *pod.unique_id);
  if (grant.replica) labels.add("vgpu", *grant.replica);
  if (const auto& claim = grant.claim) {
    labels.add("dra_claim_name", claim->name).add("dra_claim_namespace", claim->name_space);
    labels.add("dra_driver_name", claim->driver)
        .add("dra_pool_name", claim->pool)
        .add("dra_device_name", claim->device);
    if (holding.device.instance)
      labels.add("dra_mig_profile", holding.device.profile.value_or(""))
          .add("dra_mig_device_uuid", holding.device.uuid);
  }
  add_pods_own(pod.labels, labels);
  return labels;
}

// Of a pod that runs on a device which it was not given, the container is known only if there is no other.
std::vector<DeviceGrant> grants_for(const Holding& holding) {
  const Workload& pod = holding.workload;
  std::vector<DeviceGrant> grants;
  std::ranges::copy_if(pod.grants, std::back_inserter(grants),
                       [&](const DeviceGrant& grant) { return grant.uuid == holding.device.uuid; });
  if (grants.empty()) grants.push_back({.container = pod.containers.size() == 1 ? pod.containers.front() : ""});
  return grants;
}

}  // namespace

PodsByDevice pods_by_device(const std::vector<Holding>& holdings, bool with_uid) {
  PodsByDevice pods;
  for (const Holding& holding : holdings) {
    if (!holding.workload.name_space) continue;
    std::vector<PodSeries>& series = pods[holding.device.number()];
    for (const DeviceGrant& grant : grants_for(holding)) {
      // The compute instances of one GPU instance have one series.
      Labels labels = labels_of(holding, grant, with_uid);
      if (std::ranges::none_of(series, [&](const PodSeries& each) { return each.labels.text() == labels.text(); }))
        series.push_back({std::move(labels), holding.gpu});
    }
  }
  return pods;
}

}  // namespace gpuward
