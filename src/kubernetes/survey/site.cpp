#include "kubernetes/survey/site.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "formats/base64.h"
#include "formats/json_access.h"
#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/operator_chain.h"

namespace gpuward::k8s::setup {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

constexpr std::size_t kLongestEntryKept = 64 << 10;

NameInSpace name_of(const Json& object) {
  const std::string name_space = text(at(object, "metadata", "namespace"));
  return {name_space.empty() ? "default" : name_space, text(at(object, "metadata", "name"))};
}

const Json& list_at(const Json& object, const auto&... keys) {
  static const Json none = Json::array();
  const Json& found = at(object, keys...);
  return found.is_array() ? found : none;
}

bool has_ended(const Json& job) {
  return std::ranges::any_of(list_at(job, "status", "conditions"), [](const Json& condition) {
    const std::string type = text(at(condition, "type"));
    return (type == "Complete" || type == "Failed") && at(condition, "status") == "True";
  });
}

void read_controller(Site& site, std::string_view kind, const Json& object) {
  const auto [name_space, name] = name_of(object);
  const Json& spec = at(object, "spec");
  const Json& pattern = kind == "CronJob" ? at(spec, "jobTemplate", "spec", "template") : at(spec, "template");
  auto pod = pod_from_template(pattern, site.cluster.texts.shared(name_space), site.cluster.texts);
  if (!pod)
    return site.unreadable.push_back(
        {"input", fmt::format("{} {}/{}: {}", kind, name_space, name, pod.error().message)});
  Controller controller{.pattern = std::move(*pod),
                        .tolerations = json_access::dump(list_at(pattern, "spec", "tolerations")),
                        .wants_pods = at(spec, "replicas") != 0 && at(spec, "suspend") != true && !has_ended(object)};
  for (const Json& owner : list_at(object, "metadata", "ownerReferences")) {
    if (at(owner, "controller") != true) continue;
    controller.owner_kind = text(at(owner, "kind"));
    controller.owner_name = text(at(owner, "name"));
  }
  site.controllers.insert_or_assign({name_space, std::string(kind), name}, std::move(controller));
}

void read_volume(Site& site, std::string_view /*kind*/, const Json& object) {
  const Json& reach = at(object, "spec", "nodeAffinity", "required");
  const Json& claim = at(object, "spec", "claimRef");
  if (!reach.is_object() || !claim.is_object()) return;
  Json pattern;
  pattern["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] = reach;
  if (auto pod = pod_from_template(pattern, "", site.cluster.texts))
    site.volume_reach.insert_or_assign({text(at(claim, "namespace")), text(at(claim, "name"))}, std::move(*pod));
}

void read_policy(Site& site, std::string_view /*kind*/, const Json& object) {
  // Kyverno has a kind of this name too.
  if (const std::string version = text(at(object, "apiVersion"));
      !version.empty() && !version.starts_with("nvidia.com/"))
    return;
  const Json& spec = at(object, "spec");
  const std::string name = name_of(object).second;
  site.policy = {.name = name,
                 .name_space = text(at(object, "status", "namespace")),
                 .mig_strategy = text(at(spec, "mig", "strategy")),
                 .plugin_config = text(at(spec, "devicePlugin", "config", "name")),
                 .default_entry = text(at(spec, "devicePlugin", "config", "default")),
                 .tolerations = json_access::dump(list_at(spec, "daemonsets", "tolerations")),
                 .runs_driver = at(spec, "driver", "enabled") != false,
                 .runs_plugin = at(spec, "devicePlugin", "enabled") != false,
                 .has_driver_objects = at(spec, "driver", "useNvidiaDriverCRD") == true};
  if (!site.policy->runs_driver || site.policy->has_driver_objects) return;
  const Json& licensing = at(spec, "driver", "licensingConfig");
  const std::string holder = "clusterpolicies.nvidia.com/" + name;
  site.licensings[holder] = {holder, true, text(at(licensing, "secretName")), text(at(licensing, "configMapName")),
                             at(licensing, "nlsEnabled") == true};
}

// Unlike a ClusterPolicy, it uses a token unless it says otherwise.
void read_driver(Site& site, std::string_view /*kind*/, const Json& object) {
  const Json& licensing = at(object, "spec", "licensingConfig");
  const std::string holder = "nvidiadrivers.nvidia.com/" + name_of(object).second;
  site.licensings[holder] = {holder, false, text(at(licensing, "secretName")), text(at(licensing, "name")),
                             at(licensing, "nlsEnabled") != false};
}

void read_store(Site& site, std::string_view kind, const Json& object) {
  const bool is_secret = kind == "Secret";
  Store store;
  for (const std::string_view field : {"data", "binaryData", "stringData"}) {
    if (!at(object, field).is_object()) continue;
    for (const auto& [key, value] : at(object, field).items()) {
      const bool is_encoded = field == "binaryData" || (is_secret && field == "data");
      // A secret that was blanked out by hand, as "***", is no base64 and was not empty.
      std::string content = is_encoded ? decode_base64(text(value)).value_or(text(value)) : text(value);
      Store::Entry& entry = store.entries[key] = {.is_empty = trim(content).empty()};
      const bool may_keep = is_secret ? key == kGriddConf : key != kClientToken;
      if (may_keep && content.size() <= kLongestEntryKept) entry.text = std::move(content);
    }
  }
  (is_secret ? site.secrets : site.config_maps)[name_of(object)] = std::move(store);
}

void read_binding(Site& site, std::string_view kind, const Json& object) {
  RoleBinding binding{text(at(object, "roleRef", "name")), at(object, "roleRef", "kind") != "Role"};
  for (const Json& each : list_at(object, "subjects"))
    binding.subjects.push_back({text(at(each, "kind")), text(at(each, "name"))});
  const auto [name_space, name] = name_of(object);
  site.bindings[{kind == "RoleBinding" ? name_space : "", name}] = std::move(binding);
}

void read_role(Site& site, std::string_view /*kind*/, const Json& object) {
  for (const Json& rule : list_at(object, "rules")) {
    const auto is_all = [&](const char* field) { return holds(list_at(rule, field), "*"); };
    if (is_all("apiGroups") && is_all("resources") && is_all("verbs") && list_at(rule, "resourceNames").empty())
      site.almighty_roles.insert(name_of(object).second);
  }
}

void read_runai_config(Site& site, std::string_view /*kind*/, const Json& object) {
  site.runai.is_served = true;
  site.runai.restricts_scheduling = at(object, "spec", "global", "nodeAffinity", "restrictScheduling") == true;
}

struct Reader {
  std::string_view kind;
  void (*read)(Site&, std::string_view kind, const Json&);
};
constexpr auto kReaders = std::to_array<Reader>({
    {"Deployment", read_controller},
    {"StatefulSet", read_controller},
    {"DaemonSet", read_controller},
    {"Job", read_controller},
    {"CronJob", read_controller},
    {"PersistentVolume", read_volume},
    {"ClusterPolicy", read_policy},
    {"NVIDIADriver", read_driver},
    {"ConfigMap", read_store},
    {"Secret", read_store},
    {"RoleBinding", read_binding},
    {"ClusterRoleBinding", read_binding},
    {"ClusterRole", read_role},
    {"RunaiConfig", read_runai_config},
});

}  // namespace

void Site::absorb(std::string_view kind, const Json& object) {
  const auto* reader = std::ranges::find(kReaders, kind, &Reader::kind);
  if (reader == kReaders.end()) return;
  kinds.emplace(kind);
  reader->read(*this, kind, object);
}

std::string Site::why_unknown(std::string_view kind, std::string_view to_get) const {
  if (const auto refusal = refusals.find(kind); refusal != refusals.end()) return refusal->second;
  if (is_live) return fmt::format("the cluster has no {}", kind);
  return fmt::format("not in the input; add the output of: kubectl get {} -o json", to_get);
}

std::string Site::operator_namespace() const {
  if (policy && !policy->name_space.empty()) return policy->name_space;
  const auto plugin = std::ranges::find(cluster.pods, Component::device_plugin, component_of);
  return plugin == cluster.pods.end() ? "gpu-operator" : std::string(plugin->name_space);
}

bool Site::has_runai() const {
  const auto is_its_pod = [](const Pod& pod) {
    return pod.name_space == "runai" || pod.scheduler == "runai-scheduler";
  };
  const auto has_role = [](const Node& node) {
    return std::ranges::any_of(
        node.labels, [](const Label& label) { return label.key.starts_with("node-role.kubernetes.io/runai-"); });
  };
  const auto is_its_binding = [](const auto& binding) { return binding.second.role.starts_with("runai-"); };
  return runai.is_served || std::ranges::any_of(cluster.pods, is_its_pod) ||
         std::ranges::any_of(cluster.nodes, has_role) || std::ranges::any_of(bindings, is_its_binding);
}

}  // namespace gpuward::k8s::setup
