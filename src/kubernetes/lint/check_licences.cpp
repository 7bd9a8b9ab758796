// What the GPU Operator's driver needs to license a vGPU. Nothing that a Secret holds is quoted.

#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

constexpr FindingId kId = "k8s-vgpu-licence";
constexpr std::string_view kUsualName = "licensing-config";

std::optional<std::string_view> setting_in(std::string_view conf, std::string_view key) {
  std::optional<std::string_view> value;
  while (!conf.empty()) {
    std::string_view line = trim(take_line(conf));
    if (!take(line, key)) continue;
    take_spaces(line);
    if (take(line, "=")) value = trim(line.substr(0, line.find('#')));
  }
  return value;
}

std::string create_command(const NameInSpace& name, bool is_secret) {
  return fmt::format(
      "kubectl create {} {} -n {} --from-file={} --from-file={} --dry-run=client -o yaml | kubectl apply --server-side "
      "--force-conflicts -f -",
      is_secret ? "secret generic" : "configmap", shell_word(name.second), shell_word(name.first), kGriddConf,
      kClientToken);
}

std::string set_command(const Licensing& licensing, const std::string& settings) {
  const std::string patch = licensing.is_in_policy ? merge_patch({"spec", "driver", "licensingConfig"}, settings)
                                                   : merge_patch({"spec", "licensingConfig"}, settings);
  return KubectlStep{"", {"patch", licensing.holder, "--type=merge", "-p", patch}}.command();
}

std::string setup_fix(const Site& site, const Licensing& licensing) {
  return fmt::format("Write FeatureType=1 in {}, save the licence system's client token as {}, and run:\n{}\n{}",
                     kGriddConf, kClientToken,
                     create_command({site.operator_namespace(), std::string(kUsualName)}, true),
                     set_command(licensing, fmt::format(R"({{"secretName":"{}","nlsEnabled":true}})", kUsualName)));
}

void check_store(const Licensing& licensing, const NameInSpace& name, const Store& store,
                 const std::vector<std::string>& guests, LintLog& log) {
  const bool is_secret = !licensing.secret.empty();
  const std::string title = fmt::format("{} {}/{}", is_secret ? "Secret" : "ConfigMap", name.first, name.second);
  const auto report = [&](Severity severity, std::string_view fault, std::string_view remedy) {
    log.add({severity, kId, guests, fmt::format("{} {}", title, fault),
             fmt::format("{}, run this beside both files, and restart the driver's pods:\n{}", remedy,
                         create_command(name, is_secret))});
  };
  const auto conf = store.entries.find(kGriddConf);
  const auto token = store.entries.find(kClientToken);
  const bool has_token = token != store.entries.end();
  const std::string text = conf == store.entries.end() ? "" : conf->second.text.value_or("");
  if (conf == store.entries.end())
    report(Severity::critical, "has no gridd.conf, so the driver's pod cannot start",
           "Write FeatureType=1 in gridd.conf");
  const std::string get_token = fmt::format("Save the licence system's client token under the name {}", kClientToken);
  if (licensing.uses_token && !has_token)
    report(Severity::critical, fmt::format("has no {}, so the driver's pod cannot start", kClientToken), get_token);
  if (licensing.uses_token && has_token && token->second.is_empty)
    report(Severity::warning, "has an empty client token, so no licence can be had", get_token);

  // Without the setting, the driver goes by the vGPU's type.
  const auto feature = setting_in(text, "FeatureType");
  if (feature && !holds(std::array<std::string_view, 3>{"1", "2", "4"}, *feature)) {
    report(Severity::warning, "has a FeatureType in gridd.conf that asks for no licence",
           "Write FeatureType=1 for a vGPU, 2 for a workstation or 4 for a compute server");
  }
  if (!licensing.uses_token && setting_in(text, "ServerAddress").value_or("").empty()) {
    log.add({Severity::warning, kId, guests,
             "nlsEnabled is off, so the driver is given no client token, and gridd.conf names no licence server",
             "Switch it on:\n" + set_command(licensing, R"({"nlsEnabled":true})")});
  }
}

void check_licensing(const Site& site, const Licensing& licensing, const std::vector<std::string>& guests,
                     LintLog& log) {
  const bool is_secret = !licensing.secret.empty();
  const NameInSpace name{site.operator_namespace(), is_secret ? licensing.secret : licensing.config_map};
  const std::string_view kind = is_secret ? "Secret" : "ConfigMap";
  const auto& stores = is_secret ? site.secrets : site.config_maps;
  if (const auto store = stores.find(name); store != stores.end())
    return check_store(licensing, name, store->second, guests, log);
  // Every namespace has this ConfigMap, so a file that has it lists them all.
  const bool is_listed = !is_secret && site.config_maps.contains({name.first, "kube-root-ca.crt"});
  if (site.is_live ? !site.refusals.contains(kind) : is_listed) {
    return log.add(
        {Severity::critical, kId, guests,
         fmt::format("The driver's licence is to come from {} {}/{}, which does not exist, so its pod cannot start",
                     kind, name.first, name.second),
         fmt::format("Beside {} and {}, run:\n{}", kGriddConf, kClientToken, create_command(name, is_secret))});
  }
  log.skip("the vGPU licence", site.why_unknown(kind, fmt::format("{} -n {} {}", to_lower(kind), shell_word(name.first),
                                                                  shell_word(name.second))) +
                                   (site.is_live ? "" : " (it holds the token, so keep that file private)"));
}

// Without the ClusterPolicy, the usual name and the two files tell which object holds the licence.
void check_likely_stores(const Site& site, const std::vector<std::string>& guests, LintLog& log) {
  for (const bool is_secret : {true, false}) {
    for (const auto& [name, store] : is_secret ? site.secrets : site.config_maps) {
      const auto conf = store.entries.find(kGriddConf);
      if (name.second != kUsualName && conf == store.entries.end() && !store.entries.contains(kClientToken)) continue;
      const std::string text = conf == store.entries.end() ? "" : conf->second.text.value_or("");
      const bool names_a_server = !setting_in(text, "ServerAddress").value_or("").empty();
      check_store({.secret = is_secret ? name.second : "", .uses_token = !names_a_server}, name, store, guests, log);
    }
  }
}

}  // namespace

void check_licences(const Survey& survey, LintLog& log) {
  const Site& site = survey.site;
  std::vector<std::string> guests;
  for (const Node* node : survey.gpu_nodes) {
    if (label_of(*node, "nvidia.com/vgpu.present") == "true" || label_of(*node, kProductLabel).starts_with("GRID-"))
      guests.emplace_back(node->name);
  }
  bool is_configured = false;
  for (const auto& [holder, licensing] : site.licensings) {
    if (licensing.secret.empty() && licensing.config_map.empty()) continue;
    is_configured = true;
    check_licensing(site, licensing, guests, log);
  }
  if (!site.policy && site.licensings.empty()) check_likely_stores(site, guests, log);
  if (is_configured || guests.empty()) return;
  if (!site.licensings.empty()) {
    log.add({Severity::warning, kId, guests,
             "Nodes have vGPUs and the driver has no licence configuration; an unlicensed vGPU is slowed down",
             setup_fix(site, site.licensings.begin()->second)});
  } else if (site.policy && site.policy->runs_driver) {
    log.skip("the vGPU licence", site.why_unknown("NVIDIADriver", "nvidiadrivers"));
  } else if (site.policy || !survey.may_have_operator()) {
    log.skip("the vGPU licence", "the driver is the host's own; run nvidia-smi -q on " + some_of(guests, 3));
  } else {
    log.skip("the vGPU licence", site.why_unknown("ClusterPolicy", "clusterpolicies.nvidia.com"));
  }
}

}  // namespace gpuward::k8s::setup
