#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "kubernetes/kubelet/device_ids.h"

// The kubelet's pod-resources API, which says which devices each container was given.

namespace gpuward::kubelet {

constexpr std::string_view kDraDriver = "gpu.nvidia.com";

// A device plugin gives an id, and Dynamic Resource Allocation a claim.
struct Allocation {
  std::string container;
  std::optional<DeviceId> id;
  std::optional<DeviceGrant::Claim> claim;

  bool operator==(const Allocation&) const = default;
};

struct ListedPod {
  std::string name_space;
  std::string name;
  std::vector<std::string> containers;
  std::vector<Allocation> allocations;  // of NVIDIA's GPUs only

  [[nodiscard]] std::string id() const { return name_space + '/' + name; }
  bool operator==(const ListedPod&) const = default;
};

// A ListPodResourcesResponse of at most 4,096 pods. Of each, the first 64 containers and 1,024 devices count.
Result<std::vector<ListedPod>> parse_pod_resources(std::string_view message);

Result<std::vector<ListedPod>> list_pod_resources(const std::string& socket, Seconds timeout);

}  // namespace gpuward::kubelet
