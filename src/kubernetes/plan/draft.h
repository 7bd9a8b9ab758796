#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/plan/plans.h"
#include "kubernetes/survey/changes.h"
#include "kubernetes/survey/rehearsal.h"

namespace gpuward::k8s::setup {

using Workloads = std::vector<const Workload*>;

// A plan in the making, and the site that it changes on paper.
class Draft {
 public:
  Draft(Site& site, std::string name);

  const Survey survey;
  KubectlPlan plan;

  // Both fail on a choice that matches nothing.
  [[nodiscard]] Result<Nodes> choose(const NodeChoice& choice) const;
  [[nodiscard]] Result<Workloads> choose(const std::vector<std::string>& choices) const;

  void set_label(const Node& node, std::string_view key, std::string_view value);
  void add_taint(const Node& node, const Taint& taint);
  void offer(const Node& node, std::string_view resource, std::int64_t count);
  std::string_view keep(std::string_view text) { return site_.cluster.texts.shared(text); }

  // Says where the pod would go.
  void rehearse(Rehearsal& rehearsal, std::string name, Pod pod);
  // The same for each of its pods, as a change to its template replaces them all.
  void rehearse_rollout(Rehearsal& rehearsal, const Workload& workload, const PodChange& change);

  KubectlPlan finish(std::string summary);

 private:
  Node& own(const Node& node) { return site_.cluster.nodes.at(&node - site_.cluster.nodes.data()); }

  Site& site_;
};

std::vector<std::string> titles_of(const Workloads& workloads);

// Whether a measured use was that of one of the workload's pods.
bool is_use_of(const MeasuredUse& use, const Workload& workload);

}  // namespace gpuward::k8s::setup
