#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/workload.h"

namespace gpuward::k8s {
class Client;
}

// What the API server knows of a node's pods and devices, and the kubelet does not tell.

namespace gpuward::kubelet {

struct ApiPod {
  std::string id;   // "NAMESPACE/NAME"
  std::string uid;  // as the node has it, which for a static pod is not that of its mirror
  Text owner;
  std::map<std::string, std::string> images;  // by container
  std::vector<PodLabel> labels;
  Decimal started_at;
  Decimal ended_at;
  Text outcome;                         // nothing until it is over or being deleted
  bool may_have_unlisted_gpus = false;  // it asks for some in a way that the kubelet may not report
};
ApiPod read_api_pod(const nlohmann::json& pod);

// A device in one of the ResourceSlices of NVIDIA's DRA driver.
struct SliceDevice {
  std::string pool;
  std::string name;
  std::string uuid;
  double generation = 0;  // of its pool; only the latest counts
};
std::vector<SliceDevice> read_slice(const nlohmann::json& slice);

Result<std::vector<ApiPod>> list_api_pods(k8s::Client& client, const std::string& node);
Result<std::vector<SliceDevice>> list_slice_devices(k8s::Client& client, const std::string& node);

}  // namespace gpuward::kubelet
