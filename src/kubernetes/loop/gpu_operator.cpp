#include "kubernetes/loop/gpu_operator.h"

#include <thread>

#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"
#include "formats/json_access.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

constexpr std::string_view kDeploy = "nvidia.com/gpu.deploy.";
constexpr std::string_view kUpgradeState = "nvidia.com/gpu-driver-upgrade-state";
constexpr std::string_view kPausedForReset = "paused-for-gpu-reset";
constexpr auto kClients =
    std::to_array<std::string_view>({"device-plugin", "gpu-feature-discovery", "dcgm", "dcgm-exporter", "nvsm"});

// From the end of the wait for jobs until the new driver's pod is ready.
constexpr auto kUpgradeStates = std::to_array<std::string_view>(
    {"pod-deletion-required", "drain-required", "post-maintenance-required", "pod-restart-required"});

// Gives the labels that now have the value `to`.
Result<std::vector<std::string>> switch_clients(Client& client, const std::string& node, std::string_view from,
                                                std::string_view to) {
  std::vector<std::string> switched;
  return client
      .modify({kNodes, "", node},
              [&](const Json& object) -> Result<Json> {
                Json patch;
                switched.clear();
                for (const std::string_view name : kClients) {
                  const std::string label = fmt::format("{}{}", kDeploy, name);
                  const std::string value = text(at(object, "metadata", "labels", label));
                  if (value == from) patch["metadata"]["labels"][label] = to;
                  if (value == from || value == to) switched.push_back(label);
                }
                return patch;
              })
      .map([&] { return switched; });
}

Result<void> require_no_work(Client& client, const std::string& node) {
  return client.call({Verb::get, {kNodes, "", node}}).and_then([](const Json& object) {
    const Text work = operator_work(at(object, "metadata", "labels"));
    return work ? fail("{}", *work) : Result<void>();
  });
}

}  // namespace

Text operator_work(const Json& labels) {
  bool upgrades = holds(kUpgradeStates, text(at(labels, kUpgradeState)));
  bool repartitions = at(labels, "nvidia.com/mig.config.state") == "rebooting";
  for (const auto& [label, value] : labels.items()) {
    if (!label.starts_with(kDeploy)) continue;
    upgrades = upgrades || contains(text(value), "paused-for-driver-upgrade");
    repartitions = repartitions || contains(text(value), "paused-for-mig-change");
  }
  if (upgrades) return "the GPU Operator is upgrading the driver";
  return repartitions ? Text("mig-manager is changing the MIG layout") : std::nullopt;
}

Text operator_hold(const Json& labels) {
  const std::string state = text(at(labels, kUpgradeState));
  if (state.empty() || state == "upgrade-required" || state == "upgrade-done") return std::nullopt;
  return "the GPU Operator's driver upgrade is at " + printable(state);
}

bool has_paused_clients(const Json& labels) {
  return std::ranges::any_of(kClients, [&](std::string_view name) {
    return text(at(labels, fmt::format("{}{}", kDeploy, name))) == kPausedForReset;
  });
}

bool has_driver_container(const Json& labels) {
  return at(labels, fmt::format("{}driver", kDeploy)) == "true";
}

bool has_validated_driver(const std::string& root) {
  const std::string folder = root + "/run/nvidia/validations/";
  return path_exists(folder + ".driver-ctr-ready") || path_exists(folder + "driver-ready");
}

Result<void> pause_operator_clients(Client& client, const std::string& node, Seconds timeout) {
  const auto labels = switch_clients(client, node, "true", kPausedForReset);
  if (!labels) return fail(labels.error());
  for (const Deadline deadline = deadline_in(timeout);; std::this_thread::sleep_for(Seconds(1))) {
    std::vector<std::string> left;
    const auto listed = client.list({kPods}, {.fields = "spec.nodeName=" + node}, [&](const Json& pod) {
      const auto is_steered_by = [&](const std::string& label) {
        return at(pod, "spec", "nodeSelector").contains(label);
      };
      if (std::ranges::any_of(*labels, is_steered_by)) left.push_back(text(at(pod, "metadata", "name")));
    });
    if (!listed) return fail(listed.error());
    if (left.empty()) return require_no_work(client, node);
    if (time_left(deadline) == Seconds(0)) return fail("the GPU Operator's {} would not stop", join(left, ", "));
  }
}

Result<void> resume_operator_clients(Client& client, const std::string& node) {
  return switch_clients(client, node, kPausedForReset, "true").map([](const auto& /*labels*/) {});
}

}  // namespace gpuward::k8s
