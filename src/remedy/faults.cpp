#include "remedy/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"

namespace gpuward {
namespace {

// The test that shows whether a fault of this kind is gone. All other kinds get level 2: memory and links.
struct Proof {
  std::string_view id_start;
  std::int64_t level;
};
constexpr auto kProofs = std::to_array<Proof>({{"driver-", 1},
                                               {"site-", 1},
                                               {"infiniband-", 1},
                                               {"leftover-", 1},
                                               {"power-brake", 3},
                                               {"gpu-power-cable", 3},
                                               {"thermal-", 3},
                                               {"hardware-slowdown", 3},
                                               {"repeated-sm-fault", 3},
                                               {"nvlink-errors", 3}});

std::int64_t test_level_for(const Finding& finding) {
  if (finding.test_level) return std::max<std::int64_t>(*finding.test_level, 2);
  const auto* proof = std::ranges::find_if(kProofs, [&](const Proof& p) { return finding.id.starts_with(p.id_start); });
  return proof != kProofs.end() ? proof->level : 2;
}

Fault fault_of(const Finding& finding, const NodeReport& report) {
  const Number index = finding.gpu ? report.gpus.at(*finding.gpu).index : std::nullopt;
  // By address, since a GPU that has been lost may not say its UUID.
  const std::string place = finding.pci ? finding.pci->text() : finding.uuid.value_or("");
  Fault fault{
      .id = finding.id,
      .code = finding.code,
      .device = index           ? fmt::format("GPU{}", *index)
                : place.empty() ? finding.subject.value_or("")
                                : place,
      .key = fmt::format("{} {} {} {}", finding.id, finding.code.value_or(""), place, finding.subject.value_or("")),
      .action = finding.action,
      .logged_at = finding.logged_at,
      .test_level = test_level_for(finding),
      .clears_by_test = finding.test_level.has_value()};
  if (!finding.uuid) return fault;
  fault.gpus.push_back(*finding.uuid);
  for (const GpuRef other : finding.also_affects) {
    if (const Text& uuid = report.gpus.at(other).uuid) add_once(fault.gpus, *uuid);
  }
  return fault;
}

Action worst_action(const std::vector<Fault>& faults) {
  return faults.empty() ? Action::none : std::ranges::max(faults, {}, &Fault::action).action;
}

}  // namespace

std::vector<Fault> faults_in(const NodeReport& report) {
  constexpr std::size_t kMostFaults = 256;
  std::vector<Fault> faults;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::critical && faults.size() < kMostFaults)
      faults.push_back(fault_of(finding, report));
  }
  return faults;
}

std::string describe_faults(const std::vector<Fault>& faults) {
  if (faults.empty()) return "an earlier fault";
  const Fault& first = faults.front();
  return fmt::format("{} {}{}{}, action {}", first.code.value_or(first.id),
                     first.device.empty() ? "node" : first.device, first.code ? " " + first.id : "",
                     faults.size() > 1 ? fmt::format(" and {} more", faults.size() - 1) : "",
                     name_of(worst_action(faults)));
}

bool are_leftovers(const std::vector<Fault>& faults) {
  return !faults.empty() &&
         std::ranges::all_of(faults, [](const Fault& fault) { return fault.id == "leftover-process"; });
}

const RemedyCommand* command_for(const std::vector<Fault>& faults, const RemedyPolicy& policy) {
  const auto found = std::ranges::find_if(policy.commands, [&](const RemedyCommand& command) {
    return std::ranges::any_of(faults, [&](const Fault& fault) {
      return holds(command.findings, fault.id) || holds(command.actions, fault.action);
    });
  });
  return found == policy.commands.end() ? nullptr : &*found;
}

std::optional<Remedy> next_remedy(const std::vector<Fault>& faults, const std::vector<Remedy>& tried,
                                  const RemedyPolicy& policy) {
  if (!holds(tried, Remedy::command) && command_for(faults, policy) != nullptr) return Remedy::command;
  const Action action = worst_action(faults);
  if (action != Action::reset_gpu && action != Action::reboot) return std::nullopt;
  const bool names_gpus = std::ranges::all_of(
      faults, [](const Fault& fault) { return fault.action != Action::reset_gpu || !fault.gpus.empty(); });
  const Remedy mildest = action == Action::reboot ? Remedy::reboot : names_gpus ? Remedy::reset_gpu : Remedy::reset_all;
  for (const Remedy remedy : {Remedy::reset_gpu, Remedy::reset_all, Remedy::reboot}) {
    const bool is_spent = std::ranges::any_of(tried, [&](Remedy earlier) { return earlier >= remedy; });
    if (remedy >= mildest && !is_spent && holds(policy.allowed, remedy)) return remedy;
  }
  return std::nullopt;
}

}  // namespace gpuward
