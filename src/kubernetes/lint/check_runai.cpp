// Run:ai's node roles, and who may administer it.

#include "kubernetes/lint/checks.h"

namespace gpuward::k8s::setup {
namespace {

using Subject = RoleBinding::Subject;

constexpr std::string_view kSystemRole = "node-role.kubernetes.io/runai-system";
constexpr std::string_view kGpuRole = "node-role.kubernetes.io/runai-gpu-worker";
constexpr std::string_view kCpuRole = "node-role.kubernetes.io/runai-cpu-worker";

// How the names of its ClusterRoles begin, in this release and earlier ones.
constexpr auto kResearcherRoles =
    std::to_array<std::string_view>({"runai-ai-practitioner", "runai-l1-researcher", "runai-l2-researcher",
                                     "runai-ml-engineer", "runai-researcher", "runai-job-executor"});
constexpr auto kAdminRoles =
    std::to_array<std::string_view>({"runai-system-administrator", "runai-department-administrator"});

bool is_one_of(std::string_view role, std::span<const std::string_view> families) {
  return std::ranges::any_of(families, [&](std::string_view family) { return role.starts_with(family); });
}

Nodes with_role(const Cluster& cluster, std::string_view role) {
  Nodes nodes;
  for (const Node& node : cluster.nodes) {
    if (value_of(node.labels, role).value_or("false") != "false") nodes.push_back(&node);
  }
  return nodes;
}

void check_worker_roles(const Survey& survey, LintLog& log) {
  const Nodes gpu_workers = with_role(survey.cluster, kGpuRole);
  const bool has_cpu_workers = !with_role(survey.cluster, kCpuRole).empty();
  const auto restricts = survey.site.runai.restricts_scheduling;
  Nodes left_out;
  std::ranges::set_difference(survey.gpu_nodes, gpu_workers, std::back_inserter(left_out));
  Nodes miscast;
  std::ranges::copy_if(gpu_workers, std::back_inserter(miscast), [](const Node* node) { return !node->has_gpus(); });
  if (!miscast.empty()) {
    KubectlStep step = label_nodes(miscast, kGpuRole, "", "Take the role off, unless their GPUs have gone missing.");
    step.arguments.back().back() = '-';
    log.add({Severity::warning, "runai-node-roles", names_of(miscast),
             "Nodes with Run:ai's GPU worker role show no GPUs", as_fix(step)});
  }
  if (!restricts) {
    log.skip("Run:ai's worker roles", survey.site.why_unknown("RunaiConfig", "runaiconfigs.run.ai -A"));
    if (!gpu_workers.empty() && !left_out.empty()) {
      log.add(
          {Severity::warning, "runai-node-roles", names_of(left_out),
           "GPU nodes lack the GPU worker role that others have, so Run:ai gives them no GPU work if it restricts "
           "scheduling by role",
           as_fix(label_nodes(left_out, kGpuRole, "true", "Unless they are kept from Run:ai, give them the role."))});
    }
  } else if (!*restricts && (!gpu_workers.empty() || has_cpu_workers)) {
    log.add({Severity::info,
             "runai-node-roles",
             {},
             "Run:ai's worker roles are set, to no effect: restrictScheduling is off",
             as_fix({"To keep work on the nodes of its role, switch it on.",
                     {"patch", "runaiconfigs.run.ai/runai", "-n", "runai", "--type=merge", "-p",
                      merge_patch({"spec", "global", "nodeAffinity", "restrictScheduling"}, "true")}})});
  }
  if (restricts != true) return;
  if (!left_out.empty()) {
    log.add(
        {left_out.size() == survey.gpu_nodes.size() ? Severity::critical : Severity::warning, "runai-node-roles",
         names_of(left_out),
         "Run:ai restricts scheduling by role, and GPU nodes lack the GPU worker role, so it gives them no GPU work",
         as_fix(label_nodes(left_out, kGpuRole, "true", "Give them the role."))});
  }
  if (!has_cpu_workers) {
    log.add(
        {Severity::warning,
         "runai-node-roles",
         {},
         "Run:ai restricts scheduling by role, and no node has the CPU worker role, so work without GPUs has no node",
         fmt::format("Give some node the role:\nkubectl label node NAME {}=true", kCpuRole)});
  }
}

void check_system_role(const Cluster& cluster, LintLog& log) {
  const Nodes system = with_role(cluster, kSystemRole);
  if (system.empty() ||
      std::ranges::any_of(system, [](const Node* node) { return node->is_ready() && !node->is_cordoned; }))
    return;
  log.add(
      {Severity::warning, "runai-node-roles", names_of(system),
       "Every node with Run:ai's system role is cordoned or not Ready",
       fmt::format("Bring one back, or give another node the role:\nkubectl label node NAME {}=true", kSystemRole)});
}

void check_own_rights(const Site& site, LintLog& log) {
  if (!site.runai.user_is_admin) {
    log.skip("this kubeconfig's rights",
             site.is_live ? site.why_unknown("SelfSubjectAccessReview", "")
                          : "a saved file does not show them; run: kubectl auth can-i '*' '*' --all-namespaces");
  } else if (!*site.runai.user_is_admin) {
    const std::string user = site.runai.user.empty() ? "USER" : site.runai.user;
    log.add({Severity::warning,
             "runai-admin-rights",
             {site.origin},
             fmt::format("This kubeconfig's user, {}, is no cluster administrator, so runai-adm and changes of node "
                         "roles will fail",
                         user),
             "To administer Run:ai, use a context that has those rights, or have an administrator grant them:\nkubectl "
             "config get-contexts\n"
             "kubectl create clusterrolebinding NAME --clusterrole=cluster-admin " +
                 shell_word("--user=" + user)});
  }
}

bool makes_admins(const Site& site, const NameInSpace& name, const RoleBinding& binding) {
  if (is_one_of(binding.role, kAdminRoles)) return true;
  const bool is_mighty =
      binding.is_of_cluster_role && (binding.role == "cluster-admin" || binding.role == "admin" ||
                                     (binding.role.starts_with("runai-") && binding.role.ends_with("-admin")) ||
                                     site.almighty_roles.contains(binding.role));
  // Anyone may be the administrator of a namespace of their own.
  return is_mighty && (name.first.empty() || name.first == "runai" || name.first.starts_with("runai-"));
}

std::string removal_fix(const NameInSpace& name, const RoleBinding& binding, std::size_t position) {
  if (is_one_of(binding.role, kAdminRoles))
    return "Unless that is meant, delete the access rule in Run:ai, which would put a deleted binding back. AI "
           "practitioner, or L1 or L2 researcher, is role enough.";
  KubectlStep step{
      "Unless that is meant, take them out of the binding.",
      {"patch", (name.first.empty() ? "clusterrolebinding/" : "rolebinding/") + name.second, "--type=json", "-p",
       fmt::format(
           R"([{{"op":"test","path":"/subjects/{0}/name","value":{1}}},{{"op":"remove","path":"/subjects/{0}"}}])",
           position, json_text(binding.subjects[position].name))}};
  if (!name.first.empty()) append(step.arguments, {"-n", name.first});
  return as_fix(step);
}

// Each with what shows it.
std::map<Subject, std::string> researchers_of(const Site& site) {
  std::map<Subject, std::string> researchers;
  for (const auto& [name, binding] : site.bindings) {
    for (const Subject& subject : binding.subjects) {
      if (subject.kind == "ServiceAccount") continue;
      if (is_one_of(binding.role, kResearcherRoles)) {
        researchers[subject] = fmt::format("has the researcher's role {}", binding.role);
      } else if (has_word(subject.name, {"researcher", "researchers"})) {
        researchers.emplace(subject, "has a researcher's name");
      }
    }
  }
  if (!researchers.empty()) researchers.emplace(Subject{"Group", "system:authenticated"}, "has every researcher in it");
  return researchers;
}

void check_researchers(const Site& site, LintLog& log) {
  for (const std::string_view kind : {"ClusterRoleBinding", "RoleBinding"}) {
    if (!site.knows(kind))
      log.skip("Run:ai's researchers", site.why_unknown(kind, "clusterrolebindings,rolebindings,clusterroles -A"));
  }
  const std::map<Subject, std::string> researchers = researchers_of(site);
  for (const auto& [name, binding] : site.bindings) {
    if (!makes_admins(site, name, binding)) continue;
    // From the last, so that each removal leaves the positions before it true.
    for (std::size_t position = binding.subjects.size(); position-- > 0;) {
      const Subject& subject = binding.subjects[position];
      const auto researcher = researchers.find(subject);
      if (researcher == researchers.end()) continue;
      const bool is_its_own = is_one_of(binding.role, kAdminRoles);
      const std::string place = name.first.empty() ? "clusterrolebinding " + name.second
                                                   : fmt::format("rolebinding {}/{}", name.first, name.second);
      log.add({Severity::warning,
               "runai-researcher-admin",
               {},
               fmt::format("{} {} {}, and also has {}", subject.kind, subject.name, researcher->second,
                           is_its_own ? "one of Run:ai's administrator roles"
                                      : fmt::format("{} through {}", binding.role, place)),
               removal_fix(name, binding, position),
               {{place, binding.role}}});
    }
  }
}

}  // namespace

void check_runai(const Survey& survey, LintLog& log) {
  if (!survey.site.has_runai()) return;
  check_own_rights(survey.site, log);
  check_researchers(survey.site, log);
  if (survey.cluster.nodes.empty()) return;
  check_worker_roles(survey, log);
  check_system_role(survey.cluster, log);
}

}  // namespace gpuward::k8s::setup
