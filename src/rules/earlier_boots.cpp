// Findings from the logs of earlier boots. A reboot cures every fault but those that call for a new GPU.

#include <fmt/core.h>

#include <algorithm>

#include "rules/cascades.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

bool outlasts_reboot(const JudgedEvent& each) {
  return std::string_view(each.assessment.handling.id) == std::string_view(FindingId("row-remap-failed"));
}

// The finding follows the GPU's UUID to wherever it is now. Nothing, if another GPU has taken its place.
std::optional<Finding> lasting_fault(const JudgedEvent& fault, const BootLog& boot, const NodeView& view) {
  const auto address = fault.signature().device;
  const auto identity = address ? boot.gpus.find(*address) : boot.gpus.end();
  const Text uuid = identity != boot.gpus.end() ? identity->second.uuid : std::nullopt;

  Finding finding = finding_for(fault, view);
  if (const auto gpu = uuid ? view.node.gpu_with_uuid(*uuid) : std::nullopt) {
    finding = view.about_gpu(*gpu, fault.assessment.handling, fault.assessment.what, "");
    finding.code = fault.assessment.code;
  } else if (uuid && finding.uuid) {
    return std::nullopt;
  } else if (uuid) {
    finding.uuid = uuid;
  }
  finding.summary += ", in an earlier boot";
  // The flag lasts for the GPU's life. With no UUID to go by, a clear one suggests a new GPU.
  if (!uuid && finding.gpu && view.node.gpus.at(*finding.gpu).remap_failed == false) {
    finding.severity = Severity::warning;
    finding.action = Action::watch;
    finding.summary += "; the GPU there now shows no such failure";
  }
  finding.evidence = {fault.event->evidence};
  finding.log_lines = fault.event->count;
  return finding;
}

}  // namespace

void judge_earlier_boots(const NodeView& view, Findings& findings) {
  for (const BootLog& boot : view.boots.earlier) {
    for (const Cascade& cascade : find_cascades(boot, view)) {
      if (cascade.root.severity() != Severity::critical) continue;
      const auto follower = std::ranges::find_if(cascade.followers, outlasts_reboot);
      const JudgedEvent& worst = follower != cascade.followers.end() ? *follower : cascade.root;
      if (auto lasting = outlasts_reboot(worst) ? lasting_fault(worst, boot, view) : std::nullopt) {
        findings.push_back(std::move(*lasting));
        continue;
      }
      JudgedEvent past = cascade.root;
      if (boot.is_fabric_managers && std::ranges::none_of(view.boots.current, &BootLog::is_kernel_log)) {
        // Fabric Manager starts at a reboot, but also by hand.
        past.assessment.handling = {past.assessment.handling.id, Severity::warning, Action::watch};
        past.assessment.what += ", before Fabric Manager last started";
      } else {
        past.assessment = {
            {"earlier-boot-fault", Severity::info, Action::none}, {}, past.assessment.what + ", in an earlier boot"};
      }
      Finding& finding = findings.emplace_back(finding_for(past, view));
      finding.evidence = {past.event->evidence};
      finding.log_lines = past.event->count;
    }
  }
}

}  // namespace gpuward
