#pragma once

#include <fmt/core.h>

#include <span>

#include "kubernetes/objects/pod.h"

namespace gpuward::k8s {

std::string amount_text(std::int64_t amount, std::string_view resource);  // rounded for reading
std::string names_text(std::span<const Node* const> nodes);
std::string names_text(std::span<const Pod* const> pods);

// "gpu-1 is" or "gpu-1, gpu-2 are", from the verb's two forms.
std::string nodes_that(std::span<const Node* const> nodes, std::string_view one, std::string_view several);

std::string in_quotes(std::string_view text);  // as a string of JSON, and so of YAML
std::string yaml_key(std::string_view text);

std::string kubectl(std::string_view verb, const Pod& pod);  // "kubectl -n NS VERB NAME"
std::string kubectl(std::string_view verb, const Node& node);

// "in the template of Job train", or "in its manifest and create it again": most of a pod's spec is immutable.
std::string where_to_edit(const Pod& pod);

// What the node fails of the pod's node selector, and of the term of its affinity that it comes nearest to.
struct Unmet {
  Requirement requirement;
  bool is_of_selector = false;
};
std::vector<Unmet> unmet_by(const Pod& pod, const Node& node);
std::string unmet_text(const Pod& pod, const Node& node);

}  // namespace gpuward::k8s
