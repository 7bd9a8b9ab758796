#include "kubernetes/kubelet/pod_evidence.h"

#include <algorithm>

namespace gpuward::kubelet {

const ListedPod* PodEvidence::find_listed(const std::string& id) const {
  if (!listed) return nullptr;
  const auto found = std::ranges::find(*listed, id, &ListedPod::id);
  return found == listed->end() ? nullptr : &*found;
}

const ApiPod* PodEvidence::find_api_pod(const std::string& id) const {
  if (!api_pods) return nullptr;
  const auto found = std::ranges::find(*api_pods, id, &ApiPod::id);
  return found == api_pods->end() ? nullptr : &*found;
}

std::optional<PodCgroup> PodEvidence::find_cgroup(const Text& uid) const {
  return uid && shows_cgroups ? cgroup_of(*uid) : std::nullopt;
}

bool PodEvidence::is_on_a_gpu(const Text& uid) const {
  return std::ranges::any_of(processes, [&](const Process& process) { return process.pod_uid == uid; });
}

bool PodEvidence::shows_life(const Text& uid) const {
  return is_on_a_gpu(uid) || find_cgroup(uid).value_or(PodCgroup{}).has_processes;
}

std::vector<Device> PodEvidence::devices_for(const Allocation& allocation, const std::vector<Gpu>& gpus) const {
  if (allocation.id) return devices_with(*allocation.id, gpus);
  const DeviceGrant::Claim& claim = allocation.claim.value();
  const SliceDevice* latest = nullptr;
  for (const SliceDevice& device : slice_devices) {
    if (device.pool == claim.pool && device.name == claim.device &&
        (latest == nullptr || device.generation > latest->generation))
      latest = &device;
  }
  const auto id = latest != nullptr ? parse_device_id(latest->uuid) : std::nullopt;
  return id ? devices_with(*id, gpus) : std::vector<Device>{};
}

double PodEvidence::start_of(const std::string& id, const Text& uid) const {
  double start = now;
  for (const Process& process : processes) {
    if (process.pod_uid == uid) start = std::min(start, process.started_at);
  }
  for (const LogFolder& folder : log_folders) {
    if (folder.uid == uid) start = folder.made_at;
  }
  if (const ApiPod* pod = find_api_pod(id); pod != nullptr && pod->started_at) start = *pod->started_at;
  return std::min(std::max(start, booted_at), now);
}

}  // namespace gpuward::kubelet
