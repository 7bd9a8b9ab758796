#include "rules/cascades.h"

#include <algorithm>
#include <span>

namespace gpuward {
namespace {

// Devices report one fault in any order, so an effect can be logged this long before its cause.
constexpr double kReportingLagSeconds = 5;

using Burst = std::span<JudgedEvent>;

bool is_pcie(const Signature& event) {
  return event.kind == EventKind::pcie_error || event.kind == EventKind::pcie_unrecovered;
}

bool concerns_us(const Signature& event, const NodeView& view) {
  if (!is_pcie(event)) return event.kind != EventKind::driver_loaded;
  return event.names_nvidia || (event.device && (view.node.gpu_at(*event.device) || view.is_switch(*event.device)));
}

std::vector<JudgedEvent> judge_in_order(const BootLog& boot) {
  const std::vector<Event>& events = boot.log.events();
  const bool by_uptime = std::ranges::all_of(events, [](const Event& event) { return event.first.uptime.has_value(); });
  const bool by_wall = std::ranges::all_of(events, [](const Event& event) { return event.first.wall.has_value(); });
  std::vector<JudgedEvent> judged;
  judged.reserve(events.size());
  for (const Event& event : events) judged.push_back({&event, assess(event.signature)});
  std::ranges::stable_sort(judged, {}, [&](const JudgedEvent& each) {
    return by_uptime ? each.event->first.uptime : by_wall ? each.event->first.wall : std::nullopt;
  });
  for (std::size_t i = 0; i < judged.size(); ++i) judged[i].order = i;
  return judged;
}

std::size_t burst_length(Burst events) {
  Moment end = events.front().event->last;
  std::size_t length = 1;
  for (; length < events.size(); ++length) {
    const Event& next = *events[length].event;
    if (seconds_between(end, next.first) > kBurstGapSeconds) break;
    if (comes_before(end, next.last)) end = next.last;
  }
  return length;
}

bool could_follow(const JudgedEvent& cause, const JudgedEvent& effect) {
  const Decimal gap = seconds_between(cause.event->first, effect.event->last);
  return gap ? *gap >= -kReportingLagSeconds : cause.event->first.line <= effect.event->last.line + 2;
}

// A port reports a fatal error under its own address. The device below it that cannot recover is the one that is lost.
void apply_port_errors(Burst burst) {
  const auto is_fatal = [](const JudgedEvent& each) {
    return is_pcie(each.signature()) && each.signature().grade == Grade::fatal;
  };
  if (std::ranges::none_of(burst, is_fatal)) return;
  for (JudgedEvent& each : burst) {
    if (each.signature().kind != EventKind::pcie_unrecovered) continue;
    each.assessment = {
        {"pcie-fault", Severity::critical, Action::reboot, Role::bus}, {}, "could not recover from a fatal PCIe error"};
  }
}

// Where an event alone leaves room for doubt, an Xid 154 on the same GPU settles it.
void apply_recovery_actions(Burst burst) {
  for (const JudgedEvent& demand : burst) {
    if (demand.role() != Role::recovery || demand.severity() != Severity::critical) continue;
    JudgedEvent* cause = nullptr;
    for (JudgedEvent& each : burst) {
      const bool can_cause =
          each.role() == Role::local || each.role() == Role::link || each.role() == Role::device_down;
      if (!can_cause || !on_same_device(each.signature(), demand.signature()) || !could_follow(each, demand)) continue;
      if (cause == nullptr || each.severity() > cause->severity()) cause = &each;
    }
    if (cause == nullptr || cause->severity() == Severity::critical) continue;
    Handling& handling = cause->assessment.handling;
    handling = {handling.id, Severity::critical, demand.assessment.handling.action, handling.role};
    cause->assessment.what += ", and " + demand.assessment.what;
  }
}

// The lower, the likelier to be a root.
auto rank_as_root(const JudgedEvent& each, Burst burst) {
  const bool is_aftermath =
      each.role() == Role::follower || each.role() == Role::cleanup || each.role() == Role::recovery;
  const bool peer_went_down = each.role() == Role::link && std::ranges::any_of(burst, [&](const JudgedEvent& other) {
                                return other.role() == Role::device_down &&
                                       !on_same_device(other.signature(), each.signature()) &&
                                       could_follow(other, each);
                              });
  return std::tuple(-static_cast<int>(each.severity()), is_aftermath, each.role() == Role::bus || peer_went_down,
                    each.role() == Role::cleanup, each.order);
}

bool explains_on_own_device(const JudgedEvent& root, const JudgedEvent& each) {
  if (!on_same_device(root.signature(), each.signature())) return false;
  const bool is_aftermath =
      each.role() == Role::follower || each.role() == Role::cleanup || each.role() == Role::recovery;
  const bool is_repeat = std::string_view(root.assessment.handling.id) == std::string_view(each.assessment.handling.id);
  if (root.severity() == Severity::critical) return could_follow(root, each) || each.role() == Role::bus || is_repeat;
  // Two warnings are two things to know, unless one is only the other's aftermath.
  return could_follow(root, each) &&
         (is_aftermath || is_repeat || (each.role() == Role::application && root.role() != Role::bus));
}

bool explains_on_another_device(const JudgedEvent& root, const JudgedEvent& each) {
  if (!could_follow(root, each) || !root.signature().device) return false;
  if (each.role() == Role::cleanup) return root.role() != Role::bus || root.severity() == Severity::critical;
  if (root.severity() != Severity::critical) return false;
  // The driver raises its reboot flag on every GPU at once.
  if (each.signature().recovery_to == Recovery::reboot) return true;
  const bool breaks_links = root.role() == Role::device_down || root.role() == Role::link || root.role() == Role::bus;
  return breaks_links && (each.role() == Role::link || each.role() == Role::recovery);
}

// A root that the site has turned down must not take an unrelated fault down with it.
bool may_absorb(const JudgedEvent& root, const JudgedEvent& each, const NodeView& view) {
  const bool stands_alone =
      each.role() != Role::follower && each.role() != Role::cleanup && each.role() != Role::recovery;
  if (view.policy.overrides.empty()) return true;
  const Override* own = view.policy.override_for(finding_for(each, view));
  const Override* roots = view.policy.override_for(finding_for(root, view));
  const bool raised = own != nullptr && own->severity > (roots != nullptr ? roots->severity : root.severity());
  const bool root_lowered = roots != nullptr && roots != own && roots->severity < each.severity();
  return !raised && !(root_lowered && stands_alone);
}

void fold_burst(Burst burst, const NodeView& view, std::vector<Cascade>& all) {
  apply_port_errors(burst);
  apply_recovery_actions(burst);
  std::vector<std::pair<decltype(rank_as_root(burst[0], burst)), const JudgedEvent*>> ranked;
  for (const JudgedEvent& each : burst) {
    if (concerns_us(each.signature(), view)) ranked.emplace_back(rank_as_root(each, burst), &each);
  }
  std::ranges::sort(ranked);

  std::vector<Cascade> cascades;
  for (const auto& entry : ranked) {
    const JudgedEvent& each = *entry.second;
    const auto first_that = [&](auto explains) {
      return std::ranges::find_if(cascades, [&](const Cascade& cascade) {
        return explains(cascade.root, each) && may_absorb(cascade.root, each, view);
      });
    };
    auto cause = first_that(explains_on_own_device);
    if (cause == cascades.end()) cause = first_that(explains_on_another_device);
    if (cause == cascades.end()) {
      cascades.push_back({each, {}});
    } else {
      cause->followers.push_back(each);
    }
  }
  for (Cascade& cascade : cascades) {
    std::ranges::sort(cascade.followers, {}, &JudgedEvent::order);
    all.push_back(std::move(cascade));
  }
}

}  // namespace

bool on_same_device(const Signature& a, const Signature& b) {
  return a.device && b.device ? a.device->same_slot(*b.device) : !a.device && !b.device && a.kind == b.kind;
}

Finding finding_for(const JudgedEvent& event, const NodeView& view) {
  const auto& [handling, code, what] = event.assessment;
  const EventKind kind = event.signature().kind;
  const char* subject = kind == EventKind::api_mismatch ? "The kernel module "
                        : kind == EventKind::sxid       ? "An NVSwitch "
                                                        : "A GPU ";
  Finding finding = event.signature().device ? view.about_device(*event.signature().device, handling, what)
                                             : about_node(handling, subject + what, {});
  finding.code = code;
  return finding;
}

std::vector<Cascade> find_cascades(const BootLog& boot, const NodeView& view) {
  std::vector<JudgedEvent> events = judge_in_order(boot);
  std::vector<Cascade> cascades;
  for (Burst rest = events; !rest.empty();) {
    const std::size_t length = burst_length(rest);
    fold_burst(rest.first(length), view, cascades);
    rest = rest.subspan(length);
  }
  std::ranges::sort(cascades, {}, [](const Cascade& cascade) { return cascade.root.order; });
  return cascades;
}

}  // namespace gpuward
