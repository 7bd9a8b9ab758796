#include "kubernetes/lint/lint.h"

#include "kubernetes/lint/checks.h"
#include "kubernetes/survey/read_site.h"

namespace gpuward::k8s::setup {
namespace {

void list_gaps(const Site& site, LintLog& log) {
  if (!site.knows("Pod")) log.skip("workloads and the GPU Operator's pods", site.why_unknown("Pod", "pods -A"));
  for (const auto& [kind, why] : site.refusals) {
    if (kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet" || kind.ends_with("Job"))
      log.skip("workloads that have no pods now", why);
  }
}

}  // namespace

Report lint(const Site& site, const LintOptions& options) {
  Report report{.unreadable = site.unreadable};
  const Survey survey(site);
  LintLog log;
  if (site.refusals.contains("Node") || (site.cluster.nodes.empty() && !site.is_live)) {
    if (report.unreadable.empty()) report.unreadable.push_back({"nodes", site.why_unknown("Node", kDumpKinds)});
  } else {
    list_gaps(site, log);
    for (const auto check : {check_offers, check_labels, check_requests, check_pools, check_mig, check_plugin_configs,
                             check_priority, check_licences})
      check(survey, log);
    check_node_loss(survey, options.must_survive_node_loss, log);
  }
  check_runai(survey, log);
  report.nodes.push_back(log.report(site.origin, "the cluster is changed"));
  return report;
}

}  // namespace gpuward::k8s::setup
