#include "remedy/replay/simulated_node.h"

#include <algorithm>
#include <utility>

namespace gpuward {
namespace {

// A claim settles here before the next is made, so all other drains are alike to the cap. One stands for them, and the
// rest are taken off the cap, which keeps the cost of a drain the same in any fleet.
Admission admission_for(const NodeState& node, const SimulatedFleet& fleet, double now) {
  static const NodeState kOther{.name = "other", .is_out = true, .mark = Mark{.tag = Tag::draining}};
  const std::int64_t others = fleet.drained - (node.mark ? 1 : 0);
  const std::size_t shown = others > 0 ? 1 : 0;
  return admit(node, {&kOther, shown}, {.cap_nodes = fleet.cap - others + static_cast<std::int64_t>(shown), .allowed{}},
               now);
}

bool is_reset(Remedy remedy) {
  return remedy == Remedy::reset_gpu || remedy == Remedy::reset_all;
}

}  // namespace

void SimulatedNode::visit(double now, std::optional<std::size_t> beginning) {
  const double hours = (now - std::exchange(now_, now)) / 3600;
  if (shown_.is_out) {
    fleet_.figures.hours_out += hours;
  } else if (!ailments_.empty()) {
    fleet_.figures.hours_faulty += hours;
  }
  const auto has_ended = [&](const Ailment& ailment) { return ailment.until <= now; };
  // An agent looks all the time, and so sees a fault up to its last moment.
  if (shown_.mark && std::ranges::any_of(ailments_, has_ended)) {
    Situation last_look = situation();
    last_look.can_work = false;
    advance(life_, last_look, fleet_.policy);
  }
  std::erase_if(ailments_, has_ended);
  if (work_ && work_ends_at_ <= now) finish_work(*std::exchange(work_, {}));
  settle();
  if (!beginning) return;
  begin_fault(*beginning);
  settle();
}

void SimulatedNode::settle() {
  run_life_cycle();
  while (let_a_person_act()) run_life_cycle();
}

Decimal SimulatedNode::next_visit() const {
  Decimal next = look_again_at_;
  const auto consider = [&](double time) { next = std::min(next.value_or(time), time); };
  for (const Ailment& ailment : ailments_) consider(ailment.until);
  if (work_) consider(work_ends_at_);
  if (shown_.mark && jobs_end_at_ > now_) consider(jobs_end_at_);
  if (person_comes_at_ && *person_comes_at_ > now_) consider(*person_comes_at_);
  return next;
}

void SimulatedNode::begin_fault(std::size_t index) {
  const ScenarioFault& fault = fleet_.scenario.faults[index];
  coming_ = fault.next;
  if (std::exchange(coming_was_found_, false)) return;
  if (fault.is_repeat) ++(shown_.is_out ? fleet_.figures.repeats_while_out : fleet_.figures.repeats_in_service);
  add_ailment({fault.kind, fault.is_curable, fault.end});
}

// Faults of one class are one ailment, so that a node with thousands costs no more than a node with a few.
void SimulatedNode::add_ailment(const Ailment& ailment) {
  for (Ailment& known : ailments_) {
    if (known.kind != ailment.kind || known.is_curable != ailment.is_curable) continue;
    known.until = std::max(known.until, ailment.until);
    return;
  }
  const auto action_of = [&](const Ailment& each) { return fleet_.class_faults[each.kind].action; };
  ailments_.insert(std::ranges::upper_bound(ailments_, action_of(ailment), std::greater(), action_of), ailment);
}

bool SimulatedNode::find_repeat(double share) {
  if (!coming_ || coming_was_found_) return false;
  const ScenarioFault& fault = fleet_.scenario.faults[*coming_];
  if (!fault.is_repeat || fault.stealth >= share) return false;
  coming_was_found_ = true;
  ++fleet_.figures.repeats_found;
  add_ailment({fault.kind, false, now_ + fault.end - fault.start});
  return true;
}

Situation SimulatedNode::situation() const {
  constexpr std::size_t kMostShown = 16;
  Situation seen{
      .now = now_, .boot_id = std::to_string(boots_), .can_work = !work_ || shown_.is_rebooting, .node = shown_};
  seen.node.is_busy = !shown_.is_out || now_ < jobs_end_at_;
  for (const Ailment& ailment : ailments_) {
    if (seen.faults.size() < kMostShown) seen.faults.push_back(fleet_.class_faults[ailment.kind]);
  }
  if (!ailments_.empty()) seen.admission = admission_for(shown_, fleet_, now_);
  return seen;
}

void SimulatedNode::run_life_cycle() {
  while (true) {
    const bool awaited_the_cap = awaits_the_cap();
    const Decision decision = advance(life_, situation(), fleet_.policy);
    fleet_.figures.cap_hits += awaits_the_cap() && !awaited_the_cap ? 1 : 0;
    look_again_at_ = decision.look_again_at;
    if (!decision.order) return;
    carry_out(*decision.order);
  }
}

void SimulatedNode::carry_out(const Order& order) {
  const Assumptions& assumed = fleet_.assumptions;
  ReplayFigures& figures = fleet_.figures;
  switch (order.kind) {
    case Order::Kind::drain:
      shown_ = {.is_out = true, .mark = order.mark};
      jobs_end_at_ = now_ + assumed.job_time;
      person_comes_at_.reset();
      ++figures.drains;
      figures.most_drained = std::max(figures.most_drained, ++fleet_.drained);
      break;
    case Order::Kind::relabel:
      shown_.mark = order.mark;
      break;
    case Order::Kind::resume:
      return resume();
    case Order::Kind::remedy:
      work_ = order;
      work_ends_at_ = now_ + (is_reset(order.remedy) ? assumed.reset_time : assumed.reboot_time);
      shown_.is_rebooting = order.remedy == Remedy::reboot;
      ++(is_reset(order.remedy) ? figures.resets : shown_.is_rebooting ? figures.reboots : figures.commands);
      if (shown_.is_rebooting) conclude_work(life_, order, {}, now_);
      break;
    case Order::Kind::test:
      work_ = order;
      work_ends_at_ = now_ + (order.level == 3 ? assumed.deep_test_time : assumed.test_time);
      ++(order.level == 3 ? figures.deep_tests : figures.tests);
      break;
  }
}

void SimulatedNode::finish_work(const Order& order) {
  if (order.kind == Order::Kind::test) {
    const bool fails = !ailments_.empty() || (order.level == 3 && find_repeat(fleet_.assumptions.deep_test_finds));
    conclude_work(life_, order, {fails ? WorkResult::End::failed : WorkResult::End::done}, now_);
    return;
  }
  std::erase_if(ailments_, [&](const Ailment& ailment) {
    return ailment.is_curable &&
           (!is_reset(order.remedy) || fleet_.class_faults[ailment.kind].action == Action::reset_gpu);
  });
  if (std::exchange(shown_.is_rebooting, false)) {
    ++boots_;
  } else {
    conclude_work(life_, order, {}, now_);
  }
}

// A person drains a faulty node that gpuward leaves in service, and resumes that or a held one when it is sound.
// Returns whether the life cycle has something new to see.
bool SimulatedNode::let_a_person_act() {
  const bool is_needed = shown_.is_out ? !shown_.mark || life_.phase == Phase::held : !ailments_.empty();
  if (!is_needed) {
    person_comes_at_.reset();
    return false;
  }
  const bool is_offender = shown_.mark && std::ssize(life_.drained_at) >= fleet_.policy.hold_at;
  if (!person_comes_at_) {
    person_comes_at_ = now_ + fleet_.assumptions.person_time;
    ++fleet_.figures.people_needed;
    fleet_.figures.offenders_held += is_offender ? 1 : 0;
  }
  if (now_ < *person_comes_at_) return false;
  if (!shown_.is_out) {
    shown_.is_out = true;
    return true;
  }
  if (!ailments_.empty() || work_) return false;
  if (!is_offender || !find_repeat(fleet_.assumptions.person_finds)) resume();
  return true;
}

void SimulatedNode::resume() {
  fleet_.drained -= shown_.mark ? 1 : 0;
  shown_ = {};
  person_comes_at_.reset();
}

}  // namespace gpuward
