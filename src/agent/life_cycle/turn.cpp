#include "agent/life_cycle/turn.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>

#include "agent/life_cycle/gpu_reset.h"
#include "agent/life_cycle/work.h"
#include "remedy/faults.h"
#include "sources/live_node.h"
#include "store/life_cycle_store.h"

namespace gpuward {
namespace {

class Turn {
 public:
  Turn(const Site& site, const Health& health, bool can_work)
      : site_(site),
        policy_(site.config.remedy.policy),
        scheduler_(site.scheduler()),
        store_(site.state_dir),
        seen_{.boot_id = read_boot_id(site.root),
              .faults = health.faults,
              .health_is_known = health.is_known,
              .can_work = can_work,
              .node = {.name = site.node_name()}} {}

  Result<TurnEnd> take() {
    constexpr int kMostOrders = 12;
    constexpr Seconds kLongestClaim{10};
    // Without its state a node can still be drained, and the scheduler shows how far it had got.
    auto stored = store_.read_state();
    if (stored) saved_ = state_ = std::move(*stored);
    if (!state_.stopped_services.empty()) finish_interrupted_reset();

    const Deadline claim_deadline = deadline_in(kLongestClaim);
    for (int orders = 0; orders < kMostOrders;) {
      if (const auto looked = look(); !looked) return fail(looked.error());
      const Decision decision = advance(state_, seen_, policy_);
      const bool is_saved = save(decision.steps);
      if (decision.order && decision.order->kind >= Order::Kind::remedy) {
        // What has not been written down could be repeated for ever.
        if (is_saved) work(*decision.order);
        break;
      }
      if (decision.order) {
        ++orders;
        if (const auto told = tell_scheduler(*decision.order); !told) return fail(told.error());
      } else if (state_.phase == Phase::claiming && time_left(claim_deadline) > Seconds(0)) {
        std::this_thread::sleep_for(Seconds(0.25));
      } else {
        break;
      }
    }
    return TurnEnd{seen_.node, seen_.is_frozen, storage_problem_};
  }

 private:
  // A trial of the decision shows what else it needs, so that a healthy node costs the scheduler one small request.
  Result<void> look() {
    auto node = scheduler_->read_node(seen_.node.name);
    if (!node) return fail(node.error());
    seen_.now = precise_time_now();
    seen_.node = std::move(*node);
    seen_.is_frozen = false;
    seen_.admission = {Admission::Answer::wait};
    LifeCycle trial = state_;
    advance(trial, seen_, policy_);
    const bool stays_held = state_.phase == Phase::held && trial.phase == Phase::held;
    // A prolog needs to know of a freeze wherever the node stands.
    if (seen_.can_work && (trial.phase == Phase::in_service || stays_held)) return {};

    const auto frozen = scheduler_->is_frozen();
    if (!frozen) return fail(frozen.error());
    seen_.is_frozen = *frozen;
    if (trial.phase == Phase::claiming) return look_at_fleet();
    if (!seen_.can_work) return {};
    const auto started = scheduler_->daemon_started_at(seen_.node.name);
    if (!started) return fail(started.error());
    seen_.daemon_started_at = *started;
    if (seen_.node.is_busy) return {};
    return scheduler_->has_work(seen_.node.name).map([&](bool has_work) { seen_.node.is_busy = has_work; });
  }

  Result<void> look_at_fleet() {
    return scheduler_->read_fleet().and_then([&](const std::vector<NodeState>& fleet) -> Result<void> {
      const auto node = std::ranges::find(fleet, seen_.node.name, &NodeState::name);
      if (node == fleet.end()) return fail("the scheduler's list of nodes lacks {}", seen_.node.name);
      seen_.node = *node;
      // Users must not be able to fill the cap, and so keep a broken node in service.
      RemedyPolicy limits = policy_;
      if (are_leftovers(unwaived(state_, seen_.faults))) {
        limits.cap_nodes /= 2;
        limits.cap_share /= 2;
      }
      seen_.admission = admit(*node, fleet, limits, seen_.now);
      return {};
    });
  }

  bool save(const std::vector<Step>& steps) {
    if (state_ == saved_ && steps.empty()) return true;
    const auto written = store_.write(state_, steps);
    storage_problem_ = written ? Text() : written.error().message;
    if (written) saved_ = state_;
    return written.has_value();
  }

  Result<void> tell_scheduler(const Order& order) {
    if (order.kind == Order::Kind::resume) return scheduler_->resume(seen_.node);
    return order.kind == Order::Kind::drain ? scheduler_->drain(seen_.node.name, order.mark)
                                            : scheduler_->relabel(seen_.node.name, order.mark);
  }

  void work(const Order& order) {
    const KeepServices keep = [this](const std::vector<std::string>& stopped) {
      state_.stopped_services = stopped;
      return save({});
    };
    const WorkResult result = order.kind == Order::Kind::test
                                  ? run_proving_test(site_, order.level)
                                  : run_remedy(site_, order.remedy, unwaived(state_, seen_.faults), keep);
    save(conclude_work(state_, order, result, precise_time_now()));
  }

  void finish_interrupted_reset() {
    const auto restored = restore_after_reset(site_, std::exchange(state_.stopped_services, {}));
    save({{.at = precise_time_now(),
           .phase = state_.phase,
           .cause = restored ? "started the services that an interrupted reset had stopped" : restored.error().message,
           .needs_a_person = !restored}});
  }

  const Site& site_;
  const RemedyPolicy& policy_;
  std::unique_ptr<Scheduler> scheduler_;
  LifeCycleStore store_;
  Situation seen_;
  LifeCycle state_;
  LifeCycle saved_;
  Text storage_problem_;
};

}  // namespace

Health health_of(const AgentStatus& status, const Config& config) {
  const Verdict verdict = status.report.verdict;
  // Just after boot, a link that will never come up is only a warning.
  const bool is_in_grace = verdict == Verdict::warn && status.uptime && *status.uptime < config.boot_grace.count();
  return {faults_in(status.report), verdict != Verdict::unknown && !status.paused && !is_in_grace};
}

Result<Fd> take_lock(const Site& site, std::string_view name, Seconds patience) {
  std::error_code ignored;
  std::filesystem::create_directories(site.state_dir, ignored);
  Fd file(::open(fmt::format("{}/{}.lock", site.state_dir, name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file && !lock_file(file, LOCK_EX, deadline_in(patience))) return fail("another gpuward is at work on this node");
  return file;
}

Result<TurnEnd> take_turn(const Site& site, const Health& health, bool can_work) {
  return take_lock(site, "life-cycle", Seconds(15)).and_then([&](const Fd& /*held*/) {
    return Turn(site, health, can_work).take();
  });
}

}  // namespace gpuward
