// The runs of nccl-tests in which the node took part.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "rules/nccl_bandwidth.h"
#include "rules/nccl_suspects.h"
#include "rules/rules.h"
#include "rules/tool_gaps.h"

namespace gpuward {
namespace {

using enum Severity;

constexpr std::size_t kMostListed = 8;

bool is_this_node(std::string_view host, const Snapshot& node) {
  const auto short_name = [](std::string_view name) { return to_lower(name.substr(0, name.find('.'))); };
  if (!node.host || host == *node.host) return true;
  return (!contains(host, ".") || !contains(*node.host, ".")) && short_name(host) == short_name(*node.host);
}

bool is_cleared(const NcclRun& run, const Snapshot& node) {
  return !run.suspects.empty() &&
         std::ranges::none_of(run.suspects, [&](const std::string& host) { return is_this_node(host, node); });
}

std::string listed(const std::vector<std::string>& names) {
  const std::size_t shown = std::min(names.size(), kMostListed);
  return join(std::span(names).first(shown), ", ") + (shown < names.size() ? " and others" : "");
}

// The runs that went wrong in one way, which are one incident.
struct BadRuns {
  std::vector<const NcclRun*> runs;
  std::vector<std::string> collectives;
  std::vector<std::string> partners;
  std::vector<std::string> suspects;

  void add(const NcclRun& run, const Snapshot& node) {
    const auto note = [](std::vector<std::string>& names, const std::string& name) {
      if (names.size() <= kMostListed) add_once(names, name);
    };
    runs.push_back(&run);
    if (run.collective) note(collectives, *run.collective);
    for (const std::string& host : run.hosts) {
      if (!is_this_node(host, node)) note(partners, host);
    }
    for (const std::string& host : run.suspects) note(suspects, host);
  }
};

Evidence evidence_of(const NcclRun& run, NcclTrouble trouble, const Policy& policy) {
  const auto& line = trouble == NcclTrouble::wrong ? run.first_wrong : run.failure;
  return line.value_or(Evidence{run.source, compare_bandwidth(run, policy).detail});
}

// CUDA names these two faults itself, on the host that has them.
std::optional<Handling> hardware_fault_in(const NcclRun& run) {
  if (!run.failure || !contains(run.failure->text, "Test CUDA failure")) return std::nullopt;
  if (contains(run.failure->text, "uncorrectable ECC")) return Handling{"ecc-uncorrectable", critical, Action::reboot};
  if (contains(run.failure->text, "uncorrectable NVLink")) return Handling{"nvlink-fault", critical, Action::reboot};
  return std::nullopt;
}

Finding describe(const BadRuns& bad, NcclTrouble trouble, bool cleared, const NodeView& view) {
  const NcclRun& first = *bad.runs.front();
  Handling handling{"nccl-slow", warning, Action::watch};
  std::string what = fmt::format("was slow: {}", compare_bandwidth(first, view.policy).detail);
  if (trouble == NcclTrouble::wrong) {
    handling = {"nccl-wrong-result", critical, Action::service_hardware};
    what = "gave wrong results";
  } else if (trouble == NcclTrouble::failed) {
    handling = {"nccl-failed", warning, Action::watch};
    what = "failed";
    for (const NcclRun* run : bad.runs) handling = hardware_fault_in(*run).value_or(handling);
  }

  std::string summary =
      fmt::format("nccl-tests{}{}{}{} {}", bad.collectives.empty() ? "" : " ", listed(bad.collectives),
                  bad.partners.empty() ? "" : " with ", listed(bad.partners), what);
  if (bad.runs.size() > 1) summary += fmt::format(" ({} runs)", bad.runs.size());
  if (cleared) {
    handling = {handling.id, info, Action::none};
    summary += fmt::format("; the evidence points to {}, not to this node", listed(bad.suspects));
  } else if (!bad.partners.empty()) {
    const bool is_singled_out =
        std::ranges::any_of(bad.runs, [](const NcclRun* run) { return run->suspects.size() == 1; });
    summary += is_singled_out ? "; the evidence points to this node"
                              : "; any of these hosts, or the network between them, may be the cause";
  }

  Finding finding = about_node(handling, std::move(summary), {});
  finding.subject = cleared ? listed(bad.suspects) : view.node.host;
  if (trouble == NcclTrouble::wrong && !cleared) {
    // The usual step would send the hardware away before anyone knows which part is at fault.
    finding.fix = fmt::format("Take the node out of service. {}", find_kind("nccl-wrong-result")->advice);
  }
  for (const NcclRun* run : std::span(bad.runs).first(std::min(bad.runs.size(), kMostListed)))
    finding.evidence.push_back(evidence_of(*run, trouble, view.policy));
  return finding;
}

}  // namespace

void judge_nccl(const NodeView& view, Findings& findings) {
  std::map<std::pair<NcclTrouble, bool>, BadRuns> incidents;
  for (const NcclRun& run : view.node.tools.nccl) {
    const NcclTrouble trouble = trouble_of(run, view.policy);
    if (trouble >= NcclTrouble::slow) incidents[{trouble, is_cleared(run, view.node)}].add(run, view.node);
  }
  for (const auto& [kind, bad] : incidents) findings.push_back(describe(bad, kind.first, kind.second, view));
}

void list_nccl_gaps(const NodeView& view, ToolGaps& gaps) {
  const auto& runs = view.node.tools.nccl;
  const bool has_completed_one = std::ranges::count(runs, Completion::complete, &NcclRun::completion) > 0;
  std::size_t unfinished = 0;
  for (const NcclRun& run : runs) {
    const NcclTrouble trouble = trouble_of(run, view.policy);
    if (run.completion == Completion::complete) {
      const BandwidthComparison comparison = compare_bandwidth(run, view.policy);
      if (comparison.outcome == BandwidthComparison::Outcome::not_compared)
        add_once(gaps.unchecked, Unchecked{"nccl-bandwidth", comparison.detail});
      if (!run.wrong)
        add_once(gaps.unchecked, Unchecked{"nccl-results", "a run did not check its results; pass it -c 1"});
      continue;
    }
    // A run that a partner broke says nothing against a node that completed another.
    if (trouble == NcclTrouble::failed && has_completed_one) continue;
    gaps.inconclusive = true;
    if (++unfinished > kMostListed) continue;
    gaps.unchecked.push_back(
        {"nccl-tests", run.failure ? fmt::format("the run at {} stopped: {}", run.source, run.failure->text)
                                   : fmt::format("the run at {} has no end", run.source)});
  }
}

}  // namespace gpuward
