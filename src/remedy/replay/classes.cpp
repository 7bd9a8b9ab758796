#include "remedy/replay/classes.h"

#include <algorithm>

#include "base/text.h"
#include "model/finding_kinds.h"

namespace gpuward {
namespace {

struct ClassRule {
  std::string_view name;
  std::string_view words;  // any of these, in the label
  std::string_view finding;
  Action action;
};

// What gpuward has no rule for, it would learn of from a site's check.
constexpr std::string_view kSiteCheck = "site-check";

// The first that matches wins.
constexpr auto kClassRules = std::to_array<ClassRule>({
    {"taken out by people", "/ change|/ test /|troubleshooting|maintenance", kSiteCheck, Action::service_hardware},
    {"GPU memory", "gpu dbe|gpu sbe|bit ecc|gpu ecc|gpu memory", "ecc-uncorrectable", Action::reset_gpu},
    {"GPU lost", "gpu lost|gpu device not found|off the bus", "gpu-off-bus", Action::reboot},
    {"GPU link", "gpu pci|gpu p2p", "pcie-link-narrow", Action::service_hardware},
    {"GPU heat", "gpu temp", "thermal-slowdown", Action::service_hardware},
    {"wrong results", "data corruption", "test-wrong-result", Action::service_hardware},
    {"other GPU", "gpu|xid|nvidia|nvlink", "gpu-unresponsive", Action::reset_gpu},
    {"network adapter", "/ nic|infiniband", "infiniband-port", Action::reboot},
    {"other hardware", "hardware", kSiteCheck, Action::service_hardware},
    {"software", "software", kSiteCheck, Action::reboot},
    {"stress test", "stress test", kSiteCheck, Action::reboot},
    {"unknown", "", kSiteCheck, Action::reboot},
});

FaultClass usual_class(const FaultCause& cause) {
  if (cause.action) {
    const std::string id = cause.label.substr(0, cause.label.find(' '));
    if (find_kind(id) == nullptr) return {"unknown", std::string(kSiteCheck), *cause.action};
    return {id, id, *cause.action};
  }
  const auto* rule = std::find_if(kClassRules.begin(), kClassRules.end() - 1, [&](const ClassRule& each) {
    return std::ranges::any_of(split(each.words, '|'),
                               [&](std::string_view word) { return contains(cause.label, word); });
  });
  return {std::string(rule->name), std::string(rule->finding), rule->action};
}

}  // namespace

bool matches(const ActionChoice& choice, const FaultCause& cause) {
  const std::string text = to_lower(choice.text);
  return contains(to_lower(cause.label), text) || to_lower(usual_class(cause).name) == text;
}

FaultClass classify(const FaultCause& cause, std::span<const ActionChoice> choices) {
  FaultClass usual = usual_class(cause);
  const auto choice = std::ranges::find_if(choices, [&](const ActionChoice& each) { return matches(each, cause); });
  if (choice == choices.end()) return usual;
  return {choice->text, std::move(usual.finding), choice->action};
}

}  // namespace gpuward
