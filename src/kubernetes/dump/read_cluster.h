#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "kubernetes/client.h"
#include "kubernetes/objects/cluster.h"

// These add to a cluster. Of two objects with one name, the later counts.

namespace gpuward::k8s {

// The output of kubectl get -o json or -o yaml, or manifests: files, folders, archives, or "-". Gives an error, with
// file and line, for each file that could not be read to its end; what came before the error is kept.
std::vector<std::string> read_saved(const std::vector<std::string>& paths, Cluster& cluster,
                                    const OnObject& on_object = {});

// The same for text in memory.
Result<void> read_objects(std::string_view text, Cluster& cluster, const OnObject& on_object = {});

// All objects of one kind, such as kPods. False if the cluster has no such kind.
Result<bool> read_live(Client& client, const Target& target, const Selectors& selectors, Cluster& cluster,
                       const OnObject& on_object = {});

// The pod that a template, with its `metadata` and `spec`, would give. Its texts go into `texts`, and it has no name.
Result<Pod> pod_from_template(const nlohmann::json& pod_template, std::string_view name_space, TextPool& texts);

constexpr Resource kPriorityClasses{"scheduling.k8s.io", "v1", "priorityclasses"};
constexpr Resource kDisruptionBudgets{"policy", "v1", "poddisruptionbudgets"};
constexpr Resource kNamespaces{"", "v1", "namespaces"};

}  // namespace gpuward::k8s
