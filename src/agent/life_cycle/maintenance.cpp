#include "agent/life_cycle/maintenance.h"

#include <poll.h>

#include <algorithm>
#include <list>

#include "base/child.h"
#include "base/text.h"

namespace gpuward {
namespace {

using End = NodeOutcome::End;

// One node's way through the steps.
class Visit {
 public:
  Visit(Scheduler& scheduler, const MaintenancePlan& plan, const MaintenanceObserver& observer, NodeOutcome& outcome)
      : scheduler_(scheduler), plan_(plan), observer_(observer), outcome_(outcome), name_(outcome.node) {}

  [[nodiscard]] bool is_over() const { return stage_ == Stage::over; }
  [[nodiscard]] int output() const { return has_output_ && child_ ? child_->output() : -1; }

  void attend(bool is_stopping) {
    if (stage_ == Stage::command) return attend_command();
    if (stage_ == Stage::testing && observer_.wants_to_stop())
      return end(End::unknown, "interrupted; its agent will finish the test, and resume it if it passes");
    if (time_left(next_look_) > Seconds(0)) return;
    next_look_ = deadline_in(plan_.poll);
    const auto node = scheduler_.read_node(name_);
    if (!node && rides_out(node.error())) return;
    if (node) lost_at_.reset();
    const auto attended = node.and_then([&](const NodeState& state) { return attend(state, is_stopping); });
    errors_ = attended ? 0 : errors_ + 1;
    if (attended || errors_ < kMostErrors) return;
    end(End::unknown, attended.error().message +
                          (stage_ == Stage::new_node ? "" : "; if it stays out, run: gpuward node resume " + name_));
  }

 private:
  enum class Stage { new_node, draining, command, commanded, rebooting, testing, over };
  static constexpr int kMostErrors = 3;

  // A small site's API server may be on the very node that is rebooting.
  bool rides_out(const Error& outage) {
    if (!plan_.is_on_kubernetes || stage_ == Stage::new_node || observer_.wants_to_stop()) return false;
    if (!lost_at_) observer_.tell(name_, outage.message + "; trying on");
    lost_at_ = lost_at_.value_or(steady_seconds());
    return Seconds(steady_seconds() - *lost_at_) < plan_.timeout;
  }

  void begin(Stage stage, std::string_view news) {
    stage_ = stage;
    deadline_ = deadline_in(plan_.timeout);
    next_look_ = {};
    if (!news.empty()) observer_.tell(name_, news);
  }

  void end(End how, std::string detail) {
    begin(Stage::over, detail);
    outcome_ = {name_, how, std::move(detail)};
  }

  // Leaves the node drained, for a later run to take up.
  void give_up(End how, const std::string& why) {
    const auto node = scheduler_.read_node(name_);
    if (node && node->mark && (node->mark->tag == Tag::maintenance || node->mark->tag == Tag::test_requested))
      static_cast<void>(scheduler_.drain(name_, {fmt::format("{}; {}", plan_.reason, why), Tag::maintenance_failed}));
    end(how, why);
  }

  Result<void> attend(const NodeState& node, bool is_stopping) {
    if (stage_ == Stage::new_node) return take_out(node);
    // After a slow reboot Slurm may have dropped the drain.
    const bool lost_its_drain = !node.is_out || (node.is_only_down && node.mark && !node.is_rebooting);
    if (stage_ == Stage::rebooting && lost_its_drain) return scheduler_.drain(name_, {plan_.reason, Tag::maintenance});
    if (stage_ == Stage::testing) {
      await_test(node);
    } else if (!node.mark || node.mark->tag != Tag::maintenance) {
      end(End::failed, node.is_out ? "someone else has taken it over: " + node.reason : "someone has resumed it");
    } else if (stage_ != Stage::draining) {
      return go_on_after_command(node);
    } else if (!is_stopping) {
      return await_idle(node);
    } else if (was_in_service_) {
      return scheduler_.resume(node).map([&] { end(End::skipped, "not begun, and put back in service"); });
    } else {
      give_up(End::skipped, "not begun");
    }
    return {};
  }

  Result<void> take_out(const NodeState& node) {
    if (!can_maintain(node, plan_)) {
      end(End::skipped, "it is out of service already: " + node.reason);
      return {};
    }
    was_in_service_ = !node.is_out;
    return scheduler_.drain(name_, {plan_.reason, Tag::maintenance}).map([&] { begin(Stage::draining, "drained"); });
  }

  Result<void> await_idle(const NodeState& node) {
    return scheduler_.clear_out(node, {.evicts = plan_.evicts}).map([&](const Remaining& left) {
      if (left.awaited.empty()) return start_command();
      if (std::exchange(awaited_, left.awaited) != left.awaited) observer_.tell(name_, "waiting for " + awaited_);
    });
  }

  void start_command() {
    std::vector<std::string> arguments = plan_.command;
    for (std::string& argument : arguments) argument = replace_all(argument, "{}", name_);
    auto child = Child::spawn(arguments, {}, {.with_errors = true});
    if (!child) return give_up(End::failed, child.error().message);
    child_.emplace(std::move(*child));
    has_output_ = true;
    begin(Stage::command, "running " + join(arguments, " "));
  }

  void attend_command() {
    const LineSink show = [&](std::string_view line) { observer_.tell(name_, fmt::format("| {}", line)); };
    if (pollfd readable{.fd = output(), .events = POLLIN}; ::poll(&readable, 1, 0) > 0)
      has_output_ = child_->read_lines(show);
    auto ended = child_->try_reap();
    if (!ended && time_left(deadline_) == Seconds(0)) ended = ChildEnd{ChildEnd::How::timed_out};
    if (!ended) return;
    child_->read_remaining(show);
    child_.reset();
    if (ended->succeeded()) return begin(Stage::commanded, "");
    give_up(End::failed, "the command " + ended->describe());
  }

  Result<void> reboot() {
    const auto started = scheduler_.daemon_started_at(name_);
    if (!started) return fail(started.error());
    old_daemon_ = *started;
    return scheduler_.reboot(name_).map(
        [&] { begin(Stage::rebooting, plan_.is_on_kubernetes ? "waiting for kured to reboot it" : "rebooting"); });
  }

  // Past ResumeTimeout only slurmd's start time shows that the node is not back.
  Result<bool> is_still_rebooting(const NodeState& node) {
    if (node.is_rebooting || (node.is_down && contains(node.state, "not_responding"))) return true;
    return scheduler_.daemon_started_at(name_).map([&](Number started) { return !started || started == old_daemon_; });
  }

  Result<void> go_on_after_command(const NodeState& node) {
    if (stage_ == Stage::commanded && plan_.reboots) return reboot();
    const auto is_away = stage_ == Stage::rebooting ? is_still_rebooting(node) : false;
    if (!is_away) return fail(is_away.error());
    if (*is_away) {
      if (observer_.wants_to_stop()) {
        give_up(End::unknown, "interrupted while it rebooted");
      } else if (time_left(deadline_) == Seconds(0)) {
        give_up(End::failed, "it has not come back from its reboot");
      }
      return {};
    }
    if (plan_.test_level == 0) return scheduler_.resume(node).map([&] { end(End::done, "back in service"); });
    return scheduler_.relabel(name_, {plan_.reason, Tag::test_requested, plan_.test_level}).map([&] {
      begin(Stage::testing, fmt::format("asked its agent for a level {} test", plan_.test_level));
    });
  }

  void await_test(const NodeState& node) {
    if (!node.is_out) return end(End::done, "tested, and back in service");
    if (!node.mark) return end(End::failed, "someone else has taken it over: " + node.reason);
    if (node.mark->level == 0) return end(End::failed, node.mark->text);
    if (time_left(deadline_) > Seconds(0)) return;
    give_up(End::failed,
            fmt::format("{} in {}",
                        node.mark->tag == Tag::test_requested ? "no gpuward agent on it has taken up the test"
                                                              : "its test has not ended",
                        format_duration(plan_.timeout)));
  }

  Scheduler& scheduler_;
  const MaintenancePlan& plan_;
  const MaintenanceObserver& observer_;
  NodeOutcome& outcome_;
  std::string name_;
  std::string awaited_;
  Stage stage_ = Stage::new_node;
  Deadline deadline_;
  Deadline next_look_;
  std::optional<Child> child_;
  Number old_daemon_;  // when it started
  Decimal lost_at_;
  int errors_ = 0;  // in a row
  bool has_output_ = false;
  bool was_in_service_ = false;
};

}  // namespace

bool can_maintain(const NodeState& node, const MaintenancePlan& plan) {
  if (!node.mark) return !node.is_out;
  return node.mark->tag == Tag::maintenance_failed || (node.mark->tag == Tag::test_failed && plan.test_level > 0);
}

std::vector<NodeOutcome> maintain(Scheduler& scheduler, const MaintenancePlan& plan,
                                  const MaintenanceObserver& observer) {
  std::vector<NodeOutcome> outcomes;
  outcomes.reserve(plan.nodes.size());
  for (const std::string& node : plan.nodes) outcomes.push_back({node, End::skipped, "not begun"});
  auto next = outcomes.begin();
  const auto is_stopping = [&] {
    return observer.wants_to_stop() ||
           std::any_of(outcomes.begin(), next, [](const NodeOutcome& outcome) { return outcome.end >= End::failed; });
  };

  std::list<Visit> visits;
  while (true) {
    while (visits.size() < plan.at_once && next != outcomes.end() && !is_stopping())
      visits.emplace_back(scheduler, plan, observer, *next++);
    if (visits.empty()) return outcomes;
    std::vector<pollfd> outputs;
    for (Visit& visit : visits) {
      visit.attend(is_stopping());
      outputs.push_back({.fd = visit.output(), .events = POLLIN});
    }
    visits.remove_if([](const Visit& visit) { return visit.is_over(); });
    ::poll(outputs.data(), outputs.size(), 50);
  }
}

}  // namespace gpuward
