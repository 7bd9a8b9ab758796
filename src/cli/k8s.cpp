#include "cli/k8s_commands.h"
#include "kubernetes/survey/read_site.h"

namespace gpuward {

std::vector<Option> SiteOptions::added_to(std::vector<Option> options) {
  options.push_back(
      {"--from", &from, "Read the saved output of kubectl get -o json or -o yaml, not the cluster", "PATH"});
  return cluster.added_to(std::move(options));
}

Result<k8s::setup::Site> SiteOptions::read(const Config& config, bool is_for_lint) const {
  if (!from.empty() && cluster.are_given())
    return fail("--from reads saved files, and takes no --kubeconfig or --context");
  if (!from.empty()) return k8s::setup::read_saved_site(from);
  auto client = k8s::Client::open(cluster.access(config));
  if (!client)
    return k8s::setup::Site{.origin = "the cluster", .is_live = true, .refusals = {{"Node", client.error().message}}};
  k8s::setup::Site site = k8s::setup::read_live_site(*client);
  if (is_for_lint) {
    k8s::setup::add_licences(*client, site);
    k8s::setup::add_runai(*client, site);
  } else {
    k8s::setup::add_own_config(*client, site);
  }
  return site;
}

std::vector<std::string> SiteOptions::kubectl_options(const Config& config) const {
  std::vector<std::string> options;
  const k8s::Access access = from.empty() ? cluster.access(config) : k8s::Access{};
  if (access.kubeconfig) options.push_back("--kubeconfig=" + *access.kubeconfig);
  if (access.context) options.push_back("--context=" + *access.context);
  return options;
}

Command k8s_command() {
  return {
      .name = "k8s",
      .summary = "Check how a Kubernetes cluster is set up for GPUs, and plan changes to it",
      .subcommands = {k8s_lint_command(), k8s_plan_command()},
  };
}

}  // namespace gpuward
