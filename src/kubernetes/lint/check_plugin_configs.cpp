// The ConfigMap from which the device plugin takes time-slicing and its other settings.

#include "kubernetes/lint/checks.h"
#include "kubernetes/survey/plugin_config.h"

namespace gpuward::k8s::setup {
namespace {

constexpr FindingId kId = "k8s-plugin-config";

void check_entry(const NameInSpace& name, const Store& store, std::string_view key, const Nodes& nodes, LintLog& log) {
  const std::string edit =
      fmt::format("kubectl edit -n {} {}", shell_word(name.first), shell_word("configmap/" + name.second));
  const auto entry = store.entries.find(key);
  if (entry == store.entries.end()) {
    std::vector<std::string> keys;
    for (const auto& [other, content] : store.entries) keys.push_back(other);
    log.add({Severity::critical, kId, names_of(nodes),
             fmt::format("Nodes use the device plugin's configuration {}, which the ConfigMap {} lacks; it has {}", key,
                         name.second, keys.empty() ? "none" : some_of(keys)),
             fmt::format("Correct the nodes' label {} or the ClusterPolicy's default, or add the entry:\n{}",
                         kPluginConfigLabel, edit)});
  } else if (const auto checked = check_plugin_config(entry->second.text.value_or("")); !checked) {
    log.add({Severity::critical, kId, names_of(nodes),
             fmt::format("The device plugin refuses its configuration {}: {}", key, checked.error().message),
             "Correct it:\n" + edit});
  }
}

}  // namespace

void check_plugin_configs(const Survey& survey, LintLog& log) {
  const Site& site = survey.site;
  if (!site.policy || !site.policy->runs_plugin) return;
  std::map<std::string_view, Nodes> users;
  for (const Node* node : survey.gpu_nodes)
    users[value_of(node->labels, kPluginConfigLabel).value_or(site.policy->default_entry)].push_back(node);
  users.erase("");
  const NameInSpace name{site.operator_namespace(), site.policy->plugin_config};
  if (name.second.empty()) {
    for (const auto& [key, nodes] : users) {
      log.add(
          {Severity::warning, kId, names_of(nodes),
           fmt::format(
               "Nodes name the device plugin's configuration {}, to no effect: the ClusterPolicy names no ConfigMap",
               key),
           "Set spec.devicePlugin.config.name to the ConfigMap that has it:\nkubectl edit " +
               shell_word("clusterpolicies.nvidia.com/" + site.policy->name)});
    }
  } else if (const auto store = site.config_maps.find(name); store != site.config_maps.end()) {
    for (const auto& [key, nodes] : users) check_entry(name, store->second, key, nodes, log);
  } else if (site.is_live && !site.refusals.contains("ConfigMap")) {
    log.add({Severity::critical,
             kId,
             {},
             fmt::format("The ClusterPolicy names the device plugin's ConfigMap {}/{}, which does not exist",
                         name.first, name.second),
             "Create it in that namespace, or correct spec.devicePlugin.config.name:\nkubectl edit " +
                 shell_word("clusterpolicies.nvidia.com/" + site.policy->name)});
  } else {
    log.skip("the device plugin's configuration",
             site.why_unknown("ConfigMap",
                              fmt::format("configmap -n {} {}", shell_word(name.first), shell_word(name.second))));
  }
}

}  // namespace gpuward::k8s::setup
