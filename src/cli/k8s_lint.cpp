#include <memory>

#include "base/phrases.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/k8s_commands.h"
#include "cli/settings.h"
#include "kubernetes/lint/lint.h"
#include "views/k8s_views.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

struct LintArguments {
  SiteOptions site;
  k8s::setup::LintOptions options;
};

int run_lint(const LintArguments& arguments, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const auto site = arguments.site.read(*config, true);
  if (!site) return usage_error(site.error().message);
  Report report = k8s::setup::lint(*site, arguments.options);
  for (const auto& [what, why] : report.unreadable)
    print_error(what == "input" ? why : fmt::format("{}: {}", what, why));

  // A pasted fix must reach the cluster that was judged.
  std::string reach;
  for (const std::string& option : arguments.site.kubectl_options(*config)) reach += ' ' + shell_word(option);
  for (Finding& finding : report.nodes.front().findings) {
    for (const char* command : {"\nkubectl", "| kubectl", "\ngpuward k8s plan priority"})
      finding.fix = replace_all(finding.fix, command, command + reach);
  }
  return print_result(common.json ? render_json(report) : render_cluster_lint_text(report, stdout_style()),
                      static_cast<int>(report.verdict()));
}

}  // namespace

Command k8s_lint_command() {
  const auto arguments = std::make_shared<LintArguments>();
  return {
      .name = "lint",
      .summary = "Find what keeps GPUs from pods, or pods from the right GPUs, and print the fix",
      .examples = R"(  gpuward k8s lint                          the cluster of the current context
  gpuward k8s lint --survive-node-loss      an edge site that must outlive any one server
  kubectl get nodes,pods,deployments,daemonsets -A -o json | gpuward k8s lint --from -

Exit status: 0 sound, 1 warnings, 2 broken, 3 unreadable input, 64 usage error.)",
      .options =
          arguments->site.added_to({{"--survive-node-loss", &arguments->options.must_survive_node_loss,
                                     "Warn of every GPU pod that would have nowhere to go if its node were lost"}}),
      .run = [arguments](const CommonOptions& common) { return run_lint(*arguments, common); },
  };
}

}  // namespace gpuward
