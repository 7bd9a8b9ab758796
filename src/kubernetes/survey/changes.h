#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubernetes/survey/survey.h"
#include "model/kubectl_plan.h"

// The kubectl commands that lint's fixes and the plans are made of.

namespace gpuward::k8s::setup {

// What to change in a workload's pods.
struct PodChange {
  std::optional<Taint> tolerate;
  std::optional<Label> require;  // of their node
  std::optional<Label> select;   // an entry of their node selector; an empty value takes it out
  std::string priority_class;
  std::optional<Amount> gpus;  // in place of what they request now
};

// A patch where one would last and lose nothing; else the lines to write.
KubectlStep change_pods(const Workload& workload, const PodChange& change, std::string purpose);

// The pod that the change would give, not yet on any node.
Pod changed(Pod pod, const PodChange& change);

KubectlStep label_nodes(const Nodes& nodes, std::string_view key, std::string_view value, std::string purpose);
KubectlStep taint_nodes(const Nodes& nodes, const Taint& taint, std::string purpose);

// A merge patch that sets one value, which is given as JSON, under these keys.
std::string merge_patch(std::initializer_list<std::string_view> keys, std::string_view value);
std::string json_text(std::string_view text);  // in quotes

KubectlStep use_mixed_strategy(const Survey& survey);
KubectlStep use_plugin_config(const Survey& survey, std::string_view config_map);
KubectlStep tolerate_in_operator(const Survey& survey, const Taint& taint);

KubectlStep create_priority_class(const PriorityClass& priority, std::string_view description);
KubectlStep create_config_map(const NameInSpace& name, std::string_view key, std::string_view text,
                              std::string purpose);

// As a finding's fix: a sentence, then the lines to copy.
std::string as_fix(const KubectlStep& step);

}  // namespace gpuward::k8s::setup
