#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "kubernetes/plan/measured_use.h"
#include "kubernetes/survey/site.h"
#include "model/kubectl_plan.h"

// Each plan leaves the site as it would be afterwards. Workloads are chosen as Workload::is_named has it.

namespace gpuward::k8s::setup {

// Nodes that have one of the names, if any are given, and all of the labels.
struct NodeChoice {
  std::vector<std::string> names;
  std::vector<std::pair<std::string, std::string>> labels;

  [[nodiscard]] bool is_made() const { return !names.empty() || !labels.empty(); }
};

struct PoolWish {
  std::string key;
  std::string name;
  NodeChoice nodes;
  std::vector<std::string> workloads;
};
Result<KubectlPlan> plan_pool(Site& site, const PoolWish& wish);

struct SlicingWish {
  NodeChoice nodes;
  std::vector<std::string> workloads;
  std::vector<MeasuredUse> uses;
  std::optional<std::int64_t> replicas;
  bool renames = false;
};
Result<KubectlPlan> plan_time_slicing(Site& site, const SlicingWish& wish);

struct PriorityWish {
  std::string class_name;
  std::vector<std::string> production;  // if none are named, those that lint takes for it
  std::vector<std::string> batch;
};
Result<KubectlPlan> plan_priority(Site& site, const PriorityWish& wish);

struct MigWish {
  std::vector<std::pair<std::string, std::string>> slices;  // workloads, and the profile for them
  std::vector<MeasuredUse> uses;
};
Result<KubectlPlan> plan_mig(Site& site, const MigWish& wish);

}  // namespace gpuward::k8s::setup
