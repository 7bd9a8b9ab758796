#include "agent/mig/converge.h"

#include <algorithm>

#include "agent/life_cycle/gpu_reset.h"
#include "base/text.h"
#include "driver/mig/control.h"
#include "store/life_cycle_store.h"

namespace gpuward::mig {
namespace {

class Convergence {
 public:
  Convergence(const Site& site, const ChangeOptions& options, std::span<Target> targets)
      : site_(site), options_(options), targets_(targets) {}

  Result<std::vector<GpuState>> run() {
    return on_each(&Convergence::clear)
        .and_then([&] { return on_each(&Convergence::note_pending_mode); })
        .and_then([&] { return reset(); })
        .and_then([&] { return on_each(&Convergence::fill); })
        .and_then([&] { return on_each(&Convergence::verify); })
        .map([&] { return std::move(gpus_); });
  }

 private:
  using Step = Result<void> (Convergence::*)(Target&, const GpuState&);

  // Every step begins with a fresh look.
  Result<void> on_each(Step step) {
    if (is_stale_) {
      auto read = read_gpus(options_.timeout);
      if (!read) return fail(read.error());
      gpus_ = std::move(*read);
      is_stale_ = false;
    }
    for (Target& target : targets_) {
      if (options_.is_interrupted()) return fail("it was interrupted");
      const auto done =
          find_again(gpus_, target.before).and_then([&](const GpuState& now) { return (this->*step)(target, now); });
      if (!done) return fail("{}: {}", target.before.gpu.label(), done.error().message);
    }
    return {};
  }

  void begin(Target& target, std::string_view work) {
    target.is_touched = is_stale_ = true;
    options_.on_step(fmt::format("{}: {}", target.before.gpu.label(), work));
  }

  [[nodiscard]] Result<void> with_holders(const Error& error) const {
    return fail("{}{}", error.message, contains(error.message, "in use") ? describe_holders(site_.root) : "");
  }

  Result<void> clear(Target& target, const GpuState& now) {
    const auto wanted = now.is_enabled() ? target.layout_on(now) : Layout{};
    if (!wanted) return fail(wanted.error());
    if (const Layout surplus = difference(now.layout, *wanted); !surplus.empty()) {
      begin(target, "destroying " + counted(std::ssize(surplus), "instance"));
      if (auto done = destroy_instances(now, surplus, options_.timeout); !done) return with_holders(done.error());
    }
    if (now.is_enabled() == target.is_enabled && (!now.has_other_mode_pending || target.keeps_pending_mode)) return {};
    begin(target, target.is_enabled ? "turning MIG on" : "turning MIG off");
    const auto why = set_mode(now, target.is_enabled, options_.timeout);
    if (!why) return with_holders(why.error());
    why_pending_ = why->value_or(why_pending_);
    return {};
  }

  Result<void> note_pending_mode(Target& target, const GpuState& now) {
    if (now.is_enabled() == target.is_enabled) return {};
    if (!now.has_other_mode_pending) return fail("the driver has not taken the new mode: {}", why_pending_);
    pending_.push_back(&target);
    return {};
  }

  // The agent's next turn starts the services again, should this process be killed.
  [[nodiscard]] bool keep_stopped(const std::vector<std::string>& services) const {
    const LifeCycleStore store(site_.state_dir);
    auto state = store.read_state();
    if (state) state->stopped_services = services;
    return state && store.write(*state, {});
  }

  Result<void> reset() {
    if (pending_.empty()) return {};
    std::vector<std::string> uuids;
    for (Target* target : pending_) {
      begin(*target, "resetting, for the new mode to take effect");
      uuids.push_back(target->before.gpu.uuid.value_or(""));
    }
    const auto done = reset_released_gpus(site_, uuids, [this](const auto& stopped) { return keep_stopped(stopped); });
    if (done) return {};
    if (!options_.may_wait_for_boot)
      return fail(
          "the new mode is only pending ({}), and the reset failed: {}. Where a GPU cannot be reset, as in most "
          "virtual machines, give --at-reboot",
          why_pending_, done.error().message);
    options_.on_step(done.error().message);
    return {};
  }

  Result<void> fill(Target& target, const GpuState& now) {
    if (now.is_enabled() != target.is_enabled) {
      target.waits_for_boot = options_.may_wait_for_boot && now.has_other_mode_pending;
      return target.waits_for_boot ? Result<void>() : fail("a reset has not brought the new mode; try --at-reboot");
    }
    const auto wanted = target.layout_on(now);
    if (!wanted) return fail(wanted.error());
    const Layout missing = difference(*wanted, now.layout);
    if (!missing.empty()) begin(target, "creating " + counted(std::ssize(missing), "instance"));
    return create_instances(now, missing, options_.timeout);
  }

  Result<void> verify(Target& target, const GpuState& now) {
    if (target.waits_for_boot) return {};
    const auto wanted = target.layout_on(now);
    if (wanted && now.is_enabled() == target.is_enabled && difference(*wanted, now.layout).empty() &&
        difference(now.layout, *wanted).empty())
      return {};
    return fail("the driver reported success, but shows {}",
                now.is_enabled() ? spell(devices_in(now.layout)) : "MIG off");
  }

  const Site& site_;
  const ChangeOptions& options_;
  std::span<Target> targets_;
  std::vector<GpuState> gpus_;
  bool is_stale_ = true;
  std::vector<Target*> pending_;
  std::string why_pending_ = "it gives no reason";
};

}  // namespace

Result<GpuState> find_again(const std::vector<GpuState>& gpus, const GpuState& before) {
  const auto found = std::ranges::find(gpus, before.gpu.uuid, [](const GpuState& state) { return state.gpu.uuid; });
  if (found == gpus.end()) return fail("the driver no longer shows it");
  if (found->problem) return fail("{}", *found->problem);
  if (found->is_denied) return fail("the driver refuses this user; it takes root");
  return *found;
}

Result<std::vector<GpuState>> converge(const Site& site, const ChangeOptions& options, std::span<Target> targets) {
  return Convergence(site, options, targets).run();
}

}  // namespace gpuward::mig
