#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kubernetes/objects/cluster.h"
#include "model/evidence.h"

// A cluster with the objects that say how its GPUs are set up, which lint and the plans both work from.

namespace gpuward::k8s::setup {

using NameInSpace = std::pair<std::string, std::string>;  // the namespace first

// A Deployment, StatefulSet, DaemonSet, Job or CronJob.
struct Controller {
  Pod pattern;              // from its template
  std::string tolerations;  // the template's, as JSON: a patch has to repeat them
  std::string owner_kind;   // of what made it, and would undo a patch
  std::string owner_name;
  bool wants_pods = true;  // not finished, suspended or scaled to none
};

struct Licensing {
  std::string holder;  // such as "clusterpolicy/cluster-policy"
  bool is_in_policy = true;
  std::string secret;
  std::string config_map;
  bool uses_token = false;
};

// The GPU Operator's ClusterPolicy.
struct OperatorPolicy {
  std::string name = "cluster-policy";
  std::string name_space;
  std::string mig_strategy;
  std::string plugin_config;  // a ConfigMap
  std::string default_entry;  // of that
  std::string tolerations;    // of its DaemonSets, as JSON
  bool runs_driver = true;
  bool runs_plugin = true;
  bool has_driver_objects = false;  // NVIDIADriver objects take the place of its own section
};

// A ConfigMap or a Secret.
struct Store {
  struct Entry {
    bool is_empty = true;
    std::optional<std::string> text;  // never kept for a token, nor for anything in a Secret but gridd.conf
  };
  std::map<std::string, Entry, std::less<>> entries;
};
constexpr std::string_view kOwnConfigMap = "gpuward-time-slicing";  // where the device plugin has none yet
constexpr std::string_view kGriddConf = "gridd.conf";
constexpr std::string_view kClientToken = "client_configuration_token.tok";

struct RoleBinding {
  struct Subject {
    std::string kind;
    std::string name;

    auto operator<=>(const Subject&) const = default;
  };

  std::string role;
  bool is_of_cluster_role = true;
  std::vector<Subject> subjects;
};

struct Runai {
  bool is_served = false;  // the API server knows its kinds
  std::optional<bool> restricts_scheduling;
  std::optional<bool> user_is_admin;
  std::string user;
};

struct Site {
  std::string origin;
  bool is_live = false;
  Cluster cluster;
  std::map<std::tuple<std::string, std::string, std::string>, Controller> controllers;  // by namespace, kind and name
  std::map<NameInSpace, Pod> volume_reach;  // by claim: a pod that accepts the nodes which reach its volume
  std::optional<OperatorPolicy> policy;
  std::map<std::string, Licensing> licensings;  // by holder
  std::map<NameInSpace, Store> config_maps;
  std::map<NameInSpace, Store> secrets;
  std::map<NameInSpace, RoleBinding> bindings;  // a ClusterRoleBinding has no namespace
  std::set<std::string> almighty_roles;         // ClusterRoles that allow everything
  Runai runai;

  std::set<std::string, std::less<>> kinds;                  // that were read
  std::map<std::string, std::string, std::less<>> refusals;  // by kind: why it could not be read live
  std::vector<Unchecked> unreadable;                         // each cause names its file or object

  // Takes in an object of a kind that the cluster does not keep itself.
  void absorb(std::string_view kind, const nlohmann::json& object);

  [[nodiscard]] bool knows(std::string_view kind) const { return kinds.contains(kind) || cluster.kinds.contains(kind); }
  // Why objects of a kind are not known. `to_get` is what kubectl get would take to list them.
  [[nodiscard]] std::string why_unknown(std::string_view kind, std::string_view to_get) const;

  [[nodiscard]] std::string operator_namespace() const;
  [[nodiscard]] bool has_runai() const;
};

}  // namespace gpuward::k8s::setup
