#include "kubernetes/kubelet/api_pods.h"

#include "base/lists.h"
#include "formats/json_access.h"
#include "kubernetes/client.h"
#include "kubernetes/kubelet/pod_resources.h"
#include "kubernetes/stamps.h"

namespace gpuward::kubelet {
namespace {

using json_access::at;
using json_access::Json;
using json_access::number;
using json_access::text;

Decimal time_of(const Json& json) {
  const Decimal time = k8s::parse_stamp(text(json));
  return time > 0 ? time : std::nullopt;
}

// A Deployment makes a ReplicaSet for each of its versions, and names it after itself.
Text owner_of(const Json& metadata) {
  for (const Json& owner : at(metadata, "ownerReferences")) {
    if (at(owner, "controller") != true) continue;
    const std::string kind = text(at(owner, "kind"));
    const std::string name = text(at(owner, "name"));
    const std::string version = '-' + text(at(metadata, "labels", "pod-template-hash"));
    if (kind == "ReplicaSet" && name.ends_with(version))
      return "Deployment/" + name.substr(0, name.size() - version.size());
    return fmt::format("{}/{}", kind, name);
  }
  return std::nullopt;
}

Text outcome_of(const Json& pod) {
  const Json& status = at(pod, "status");
  std::string phase = text(at(status, "phase"));
  const bool is_deleted = !at(pod, "metadata", "deletionTimestamp").is_null();
  if (phase != "Succeeded" && phase != "Failed" && !is_deleted) return std::nullopt;
  if (std::string reason = text(at(status, "reason")); !reason.empty()) return reason;
  for (const Json& condition : at(status, "conditions")) {
    if (at(condition, "type") == "DisruptionTarget" && at(condition, "status") == "True")
      return text(at(condition, "reason"));
  }
  if (is_deleted) return "Deleted";
  if (phase == "Succeeded") return phase;
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& container : at(status, list)) {
      const Json& end = at(container, "state", "terminated");
      if (const double code = number(at(end, "exitCode")); code != 0)
        return fmt::format("{} (exit code {})", at(end, "reason").is_string() ? text(at(end, "reason")) : phase, code);
    }
  }
  return phase;
}

Decimal end_of(const Json& status) {
  Decimal latest;
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& container : at(status, list)) {
      if (!at(container, "state", "running").is_null()) return std::nullopt;
      latest = std::max(latest, time_of(at(container, "state", "terminated", "finishedAt")));
    }
  }
  return latest;
}

// The kubelet lists no init container that runs to its end, and claims only if a feature gate is on.
bool may_have_unlisted_gpus(const Json& spec) {
  for (const Json& container : at(spec, "initContainers")) {
    for (const auto& limit : at(container, "resources", "limits").items()) {
      if (limit.key().starts_with("nvidia.com/") && limit.value() != "0") return true;
    }
  }
  return !at(spec, "resourceClaims").empty();
}

}  // namespace

ApiPod read_api_pod(const Json& pod) {
  const Json& metadata = at(pod, "metadata");
  const Json& mirrored = at(metadata, "annotations", "kubernetes.io/config.mirror");
  ApiPod read{.id = fmt::format("{}/{}", text(at(metadata, "namespace")), text(at(metadata, "name"))),
              .uid = text(mirrored.is_string() ? mirrored : at(metadata, "uid")),
              .owner = owner_of(metadata),
              .started_at = time_of(at(pod, "status", "startTime")),
              .outcome = outcome_of(pod),
              .may_have_unlisted_gpus = may_have_unlisted_gpus(at(pod, "spec"))};
  if (read.outcome) read.ended_at = end_of(at(pod, "status"));
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : at(pod, "spec", list))
      read.images[text(at(container, "name"))] = text(at(container, "image"));
  }
  for (const auto& label : at(metadata, "labels").items()) read.labels.push_back({label.key(), text(label.value())});
  return read;
}

std::vector<SliceDevice> read_slice(const Json& slice) {
  std::vector<SliceDevice> devices;
  const Json& pool = at(slice, "spec", "pool");
  for (const Json& device : at(slice, "spec", "devices")) {
    // v1beta1 has one more level, and an attribute may have its driver's name in front.
    const Json& attributes = at(device.contains("basic") ? at(device, "basic") : device, "attributes");
    std::string uuid = text(at(attributes, "uuid", "string"));
    if (uuid.empty()) uuid = text(at(attributes, fmt::format("{}/uuid", kDraDriver), "string"));
    devices.push_back(
        {text(at(pool, "name")), text(at(device, "name")), std::move(uuid), number(at(pool, "generation"))});
  }
  return devices;
}

Result<std::vector<ApiPod>> list_api_pods(k8s::Client& client, const std::string& node) {
  std::vector<ApiPod> pods;
  return client
      .list({k8s::kPods}, {.fields = "spec.nodeName=" + node, .from_cache = true},
            [&](const Json& pod) { pods.push_back(read_api_pod(pod)); })
      .map([&](bool /*is_served*/) { return std::move(pods); });
}

Result<std::vector<SliceDevice>> list_slice_devices(k8s::Client& client, const std::string& node) {
  const k8s::Selectors selectors{.fields = fmt::format("spec.nodeName={},spec.driver={}", node, kDraDriver),
                                 .from_cache = true};
  std::vector<SliceDevice> devices;
  for (const std::string_view version : {"v1", "v1beta2", "v1beta1"}) {
    const auto is_served = client.list({{"resource.k8s.io", version, "resourceslices"}}, selectors,
                                       [&](const Json& slice) { append(devices, read_slice(slice)); });
    if (!is_served) return fail(is_served.error());
    if (*is_served) break;
  }
  return devices;
}

}  // namespace gpuward::kubelet
