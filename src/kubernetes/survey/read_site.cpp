#include "kubernetes/survey/read_site.h"

#include "base/phrases.h"
#include "formats/json_access.h"
#include "kubernetes/dump/read_cluster.h"

namespace gpuward::k8s::setup {
namespace {

using json_access::at;
using json_access::Json;

struct Kind {
  std::string_view name;
  Resource resource;
};

constexpr std::string_view kRbac = "rbac.authorization.k8s.io";
constexpr Kind kConfigMap{"ConfigMap", {"", "v1", "configmaps"}};
constexpr Kind kSecret{"Secret", {"", "v1", "secrets"}};
constexpr Kind kDriver{"NVIDIADriver", {"nvidia.com", "v1alpha1", "nvidiadrivers"}};

constexpr auto kSchedulingKinds = std::to_array<Kind>({
    {"PriorityClass", kPriorityClasses},
    {"PodDisruptionBudget", kDisruptionBudgets},
    {"Namespace", kNamespaces},
    {"PersistentVolume", {"", "v1", "persistentvolumes"}},
    {"Deployment", {"apps", "v1", "deployments"}},
    {"StatefulSet", {"apps", "v1", "statefulsets"}},
    {"DaemonSet", {"apps", "v1", "daemonsets"}},
    {"Job", {"batch", "v1", "jobs"}},
    {"CronJob", {"batch", "v1", "cronjobs"}},
    {"ClusterPolicy", {"nvidia.com", "v1", "clusterpolicies"}},
});

constexpr auto kRunaiKinds = std::to_array<Kind>({
    {"RunaiConfig", {"run.ai", "v1", "runaiconfigs"}},
    {"ClusterRoleBinding", {kRbac, "v1", "clusterrolebindings"}},
    {"RoleBinding", {kRbac, "v1", "rolebindings"}},
    {"ClusterRole", {kRbac, "v1", "clusterroles"}},
});

OnObject into(Site& site) {
  return [&site](std::string_view kind, const Json& object) { site.absorb(kind, object); };
}

void list(Client& client, const Kind& kind, Site& site, const Selectors& selectors = {}) {
  const auto listed = read_live(client, {kind.resource}, selectors, site.cluster, into(site));
  if (listed) {
    site.kinds.emplace(kind.name);
  } else {
    site.refusals.emplace(kind.name, listed.error().message);
  }
}

// Secrets and ConfigMaps are never listed: one by name needs far less permission.
void get(Client& client, const Kind& kind, const std::string& name, Site& site) {
  if (name.empty()) return;
  const auto found = client.find({kind.resource, site.operator_namespace(), name});
  if (!found) site.refusals.emplace(kind.name, found.error().message);
  if (found && *found) site.absorb(kind.name, **found);
}

Result<Json> ask_about_self(Client& client, const Resource& resource, std::string_view kind, const Json& spec) {
  Json review = {{"apiVersion", fmt::format("{}/{}", resource.group, resource.version)}, {"kind", kind}};
  if (!spec.is_null()) review["spec"] = spec;
  return client.call({Verb::create, {resource}, review.dump()});
}

}  // namespace

Site read_saved_site(const std::vector<std::string>& paths) {
  Site site{.origin = some_of(paths, 3)};
  for (std::string& error : read_saved(paths, site.cluster, into(site)))
    site.unreadable.push_back({"input", std::move(error)});
  return site;
}

Site read_live_site(Client& client) {
  Site site{.origin = client.credentials().origin, .is_live = true};
  list(client, {"Node", kNodes}, site);
  if (!site.refusals.empty()) return site;
  list(client, {"Pod", kPods}, site, {.fields = "status.phase!=Succeeded"});
  for (const Kind& kind : kSchedulingKinds) list(client, kind, site);
  if (site.policy) get(client, kConfigMap, site.policy->plugin_config, site);
  return site;
}

void add_own_config(Client& client, Site& site) {
  if (site.config_maps.empty() && !site.cluster.nodes.empty())
    get(client, kConfigMap, std::string(kOwnConfigMap), site);
}

void add_licences(Client& client, Site& site) {
  if (site.policy && site.policy->has_driver_objects) list(client, kDriver, site);
  for (const auto& [holder, licensing] : site.licensings) {
    const bool is_secret = !licensing.secret.empty();
    get(client, is_secret ? kSecret : kConfigMap, is_secret ? licensing.secret : licensing.config_map, site);
  }
}

void add_runai(Client& client, Site& site) {
  // Anyone may read which kinds a group has, even a user who may list none of them.
  const auto group = client.find({{"run.ai", "v1", ""}});
  site.runai.is_served = group && *group;
  if (!site.has_runai()) return;
  for (const Kind& kind : kRunaiKinds) list(client, kind, site);

  const Json everything = {{"resourceAttributes", {{"verb", "*"}, {"group", "*"}, {"resource", "*"}}}};
  const auto access = ask_about_self(client, {"authorization.k8s.io", "v1", "selfsubjectaccessreviews"},
                                     "SelfSubjectAccessReview", everything);
  if (access) {
    site.runai.user_is_admin = at(*access, "status", "allowed") == true;
  } else {
    site.refusals.emplace("SelfSubjectAccessReview", access.error().message);
  }
  if (const auto self =
          ask_about_self(client, {"authentication.k8s.io", "v1", "selfsubjectreviews"}, "SelfSubjectReview", {}))
    site.runai.user = json_access::text(at(*self, "status", "userInfo", "username"));
}

}  // namespace gpuward::k8s::setup
