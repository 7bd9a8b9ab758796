#pragma once

#include <deque>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>

#include "kubernetes/objects/pod.h"
#include "kubernetes/objects/text_pool.h"

namespace gpuward::k8s {

struct PriorityClass {
  std::string_view name;
  std::int64_t value = 0;
  bool is_default = false;
  bool never_preempts = false;
};

struct DisruptionBudget {
  std::string_view name;
  std::string_view name_space;
  std::optional<Selector> pods;
  std::int64_t disruptions_allowed = 0;
};

// The latest warning event about a pod.
struct PodWarning {
  std::string_view reason;
  std::string_view message;
  std::string_view time;
};

// What scheduling depends on. Every text in it points into `texts`.
struct Cluster {
  TextPool texts;
  std::vector<Node> nodes;  // sorted by name
  std::deque<Pod> pods;
  std::vector<PriorityClass> priority_classes;
  std::vector<DisruptionBudget> budgets;  // sorted by namespace
  std::map<std::string_view, Labels> namespaces;
  std::map<std::pair<std::string_view, std::string_view>, PodWarning> warnings;  // by namespace and pod
  std::set<std::string_view> kinds;  // all that were met, such as "Pod", and those listed live that had no objects

  [[nodiscard]] const Node* node(std::string_view name) const;
  [[nodiscard]] const PriorityClass* class_of(const Pod& pod) const;  // the one it names, else the default
  [[nodiscard]] std::int64_t priority_of(const Pod& pod) const;
};

// Gets each object that is no Node, Pod or Event. One from a typed list has no `kind` of its own.
using OnObject = std::function<void(std::string_view kind, const nlohmann::json& object)>;

}  // namespace gpuward::k8s
