#include "kubernetes/loop/node_state.h"

#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/loop/gpu_operator.h"
#include "kubernetes/stamps.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

// The API server notes which program last set each field. Empty if it has no such note.
std::string cordoner_of(const Json& node) {
  std::string manager;
  for (const Json& entry : at(node, "metadata", "managedFields")) {
    const bool has_set_it = at(entry, "fieldsV1", "f:spec").contains("f:unschedulable");
    if (has_set_it && (manager.empty() || manager == "gpuward")) manager = text(at(entry, "manager"));
  }
  return manager;
}

bool has_gpus(const Json& resources) {
  const auto items = resources.items();
  return std::any_of(items.begin(), items.end(),
                     [](const auto& item) { return item.key().starts_with("nvidia.com/") && item.value() != "0"; });
}

bool is_cordoned(const Json& node) {
  return at(node, "spec", "unschedulable") == true;
}

}  // namespace

const Json& condition_of(const Json& node, std::string_view type) {
  static const Json none;
  for (const Json& condition : at(node, "status", "conditions")) {
    if (text(at(condition, "type")) == type) return condition;
  }
  return none;
}

bool has_stale_annotations(const Json& node) {
  const std::string cordoner = cordoner_of(node);
  return at(node, "metadata", "annotations").contains(kReasonAnnotation) &&
         (!is_cordoned(node) || (!cordoner.empty() && cordoner != "gpuward"));
}

bool is_gpu_node(const Json& node) {
  return at(node, "metadata", "labels", "nvidia.com/gpu.present") == "true" ||
         has_gpus(at(node, "status", "capacity")) || condition_of(node, kConditionType).is_object();
}

NodeState node_state_of(const Json& node, const Text& pool_label) {
  const Json& annotations = at(node, "metadata", "annotations");
  const Json& labels = at(node, "metadata", "labels");
  NodeState state{.name = text(at(node, "metadata", "name")),
                  .is_out = is_cordoned(node),
                  .is_down = at(condition_of(node, "Ready"), "status") != "True",
                  .outside_work = operator_work(labels),
                  .outside_hold = annotations.contains("weave.works/kured-reboot-in-progress") ? "kured is rebooting it"
                                                                                               : operator_hold(labels),
                  .has_driver_container = has_driver_container(labels),
                  .offers_gpus = has_gpus(at(node, "status", "allocatable"))};
  // They uncordon a node when they are done, and have not looked at its fault.
  const bool is_shared = annotations.contains(kSharedAnnotation) || state.outside_work || state.outside_hold;
  state.returned_by =
      is_shared && annotations.contains(kReasonAnnotation) ? NodeState::Returner::program : NodeState::Returner::person;
  state.state = fmt::format("{}{}", state.is_down ? "not-ready" : "ready", state.is_out ? "+cordoned" : "");
  if (pool_label && labels.contains(*pool_label)) state.partitions.push_back(text(at(labels, *pool_label)));
  if (!state.is_out) return state;
  if (has_stale_annotations(node) || !annotations.contains(kReasonAnnotation)) {
    const std::string cordoner = cordoner_of(node);
    state.reason = cordoner.empty() ? "cordoned" : "cordoned by " + cordoner;
    return state;
  }

  state.reason = text(at(annotations, kReasonAnnotation));
  state.mark = parse_mark(state.reason);
  if (const auto since = parse_stamp(text(at(annotations, kSinceAnnotation))))
    state.out_since = static_cast<std::int64_t>(*since);
  if (state.mark && annotations.contains(kRebootAnnotation)) {
    state.boot_to_end = text(at(annotations, kRebootAnnotation));
    state.is_rebooting = state.is_down || state.boot_to_end == text(at(node, "status", "nodeInfo", "bootID"));
  }
  return state;
}

}  // namespace gpuward::k8s
