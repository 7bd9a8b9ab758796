#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kubernetes/kubelet/api_pods.h"
#include "kubernetes/kubelet/pod_files.h"
#include "kubernetes/kubelet/pod_resources.h"

namespace gpuward::kubelet {

// All that one look at the node shows of its pods. The kubelet knows them by name, and their processes by UID.
struct PodEvidence {
  struct Process {
    std::string pod_uid;
    std::string gpu;  // its UUID
    Number gpu_instance;
    double started_at = 0;
  };

  double now = 0;
  double booted_at = 0;
  double kubelet_started_at = 0;
  std::optional<std::vector<ListedPod>> listed;  // nothing if the kubelet did not answer
  std::vector<LogFolder> log_folders;
  std::vector<Process> processes;  // on the GPUs
  bool shows_cgroups = false;
  std::function<std::optional<PodCgroup>(const std::string& uid)> cgroup_of;

  std::optional<std::vector<ApiPod>> api_pods;  // nothing unless the API server was asked, and answered
  std::vector<SliceDevice> slice_devices;

  [[nodiscard]] const ListedPod* find_listed(const std::string& id) const;
  [[nodiscard]] const ApiPod* find_api_pod(const std::string& id) const;
  [[nodiscard]] std::optional<PodCgroup> find_cgroup(const Text& uid) const;
  [[nodiscard]] bool is_on_a_gpu(const Text& uid) const;
  [[nodiscard]] bool shows_life(const Text& uid) const;

  // None for a device that this node lacks, or a claim that no slice explains.
  [[nodiscard]] std::vector<Device> devices_for(const Allocation& allocation, const std::vector<Gpu>& gpus) const;

  // By the best that is known, and never before this boot.
  [[nodiscard]] double start_of(const std::string& id, const Text& uid) const;
};

}  // namespace gpuward::kubelet
