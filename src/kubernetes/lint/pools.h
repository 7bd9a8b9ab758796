#pragma once

#include <optional>
#include <vector>

#include "kubernetes/survey/survey.h"

namespace gpuward::k8s::setup {

// GPU nodes that a taint of the site's own sets apart.
struct Pool {
  Taint taint;
  Nodes nodes;
  std::optional<Label> label;     // by which pods can choose them
  bool label_is_its_own = false;  // it repeats the taint, and is not just true of the same nodes
};

std::vector<Pool> pools_of(const Survey& survey);

bool has_taint(const Node& node, const Taint& taint);
// By a toleration that names it, unlike one that tolerates everything.
bool tolerates_by_name(const Pod& pod, const Taint& taint);
// The labels that it requires one value of.
Labels required_labels(const Pod& pod);
// Such as "dedicated" or "example.com/pool".
bool sounds_like_a_pool(std::string_view key);

}  // namespace gpuward::k8s::setup
