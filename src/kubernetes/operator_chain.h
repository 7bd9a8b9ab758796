#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/enum_names.h"
#include "kubernetes/objects/cluster.h"

// The programs that turn a node's GPUs into resources, whether the GPU Operator runs them or they were installed alone.

namespace gpuward::k8s {

// Each needs those before it, but for the last two, which need only the toolkit.
enum class Component { node_features, driver, toolkit, validator, device_plugin, gpu_features, mig_manager };
constexpr auto names_of(Component /*unused*/) {
  return std::to_array<std::string_view>({"Node Feature Discovery", "driver", "container toolkit", "validator",
                                          "device plugin", "GPU Feature Discovery", "mig-manager"});
}

std::optional<Component> component_of(const Pod& pod);

struct BrokenLink {
  enum class State {
    failing,
    absent,
    unseen,    // no component's pod is in the input at all, which may only mean that the input is partial
    disabled,  // by a label that someone set
    paused,    // for a driver upgrade or a MIG change
  };

  Component component = Component::driver;
  State state = State::failing;
  std::string summary;       // "the driver is in CrashLoopBackOff". Alike for nodes in one state: it names none
  std::string fix;           // a sentence, then a command on each line
  const Pod* pod = nullptr;  // that shows it
};

// Points into the cluster.
class OperatorChain {
 public:
  explicit OperatorChain(const Cluster& cluster);

  // Of the links up to `last`. Nothing if all that can be seen of them is sound.
  [[nodiscard]] std::optional<BrokenLink> first_broken(const Node& node,
                                                       Component last = Component::device_plugin) const;

  // The same for one link alone.
  [[nodiscard]] std::optional<BrokenLink> judge(const Node& node, Component component) const;

  [[nodiscard]] const Pod* pod_on(const Node& node, Component component) const;
  [[nodiscard]] const Pod* any_pod(Component component) const { return any_.at(static_cast<std::size_t>(component)); }
  [[nodiscard]] bool has_operator() const { return any_pod(Component::validator) != nullptr || has_deploy_labels_; }

 private:
  using Pods = std::array<const Pod*, names_of(Component{}).size()>;

  [[nodiscard]] std::optional<BrokenLink> judge_absence(const Node& node, Component component) const;

  std::map<std::string_view, Pods> by_node_;
  Pods any_{};
  bool has_deploy_labels_ = false;
};

}  // namespace gpuward::k8s
