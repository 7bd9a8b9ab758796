#include "agent/sampler.h"

#include <algorithm>
#include <cmath>

#include "model/merge.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

double backed_off(double first, int failures, double longest) {
  return std::min(first * std::pow(2, std::min(failures, 16)), longest);
}

}  // namespace

Sampler::Sampler(EventLoop& loop, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      supervisor_(loop, [this] { supervise(); }),
      driver_{.driver_access = DriverAccess{Outcome::hung, {"NVML", "it has not answered yet"}}} {}

void Sampler::configure(Seconds interval, Seconds timeout) {
  timeout_ = timeout;
  if (std::exchange(interval_, interval) == interval) return;
  restart_wanted_ = true;
  supervise();
}

void Sampler::restart_soon() {
  restart_wanted_ = true;
}

void Sampler::blind(Slot& slot, GpuTrouble trouble, std::string detail) {
  slot.gpu = identity_of(slot.gpu);
  slot.gpu.trouble = trouble;
  slot.gpu.trouble_detail = std::move(detail);
  slot.sampled_at.reset();
}

void Sampler::start() {
  const double now = steady_seconds();
  WorkerPlan plan{interval_};
  for (Slot& slot : slots_) {
    slot.is_skipped = now < slot.rests_until || (killed_ && slot.gpu.trouble == GpuTrouble::hung);
    if (slot.is_skipped) plan.skipped_gpus.push_back(slot.gpu.index.value_or(0));
  }
  // Another process would only get stuck beside the last one.
  if (killed_ && (plan.skipped_gpus.size() == slots_.size() || plan.skipped_gpus.empty())) return;

  ++starts_;
  started_at_ = now;
  has_opened_ = restart_wanted_ = false;
  auto process = NvmlProcess::start(plan);
  if (!process) {
    take_driver({.driver_access = DriverAccess{Outcome::failed, {"NVML", process.error().message}}});
    next_start_at_ = now + backed_off(1, failures_++, 30);
    return;
  }
  process_.emplace(std::move(*process));
  output_ = ReadWatch(loop_, process_->child().output(), [this] { on_output(); });
}

void Sampler::stop() {
  output_ = {};
  process_->child().kill();
  // With a killed one there already, this one stays where it is until it has ended.
  if (!killed_) {
    killed_.emplace(std::move(*process_));
    process_.reset();
  }
  supervisor_.start_by(Seconds(0.02));
}

void Sampler::on_output() {
  const bool open = process_->child().read_lines([this](std::string_view line) {
    if (auto message = NvmlProcess::parse(line)) take(std::move(*message));
  });
  if (!open) {
    output_ = {};
    supervisor_.start_by(Seconds(0.005));
  }
  if (std::exchange(round_is_due_, false)) handlers_.on_round();
}

void Sampler::take_driver(Snapshot driver) {
  const auto count = static_cast<std::size_t>(driver.gpu_count.value_or(0));
  driver_ = std::move(driver);
  has_opened_ = true;
  round_is_due_ = count == 0;
  // With another count the indexes mean other GPUs.
  if (count != slots_.size()) {
    slots_.assign(count, {});
    for (std::size_t index = 0; index < count; ++index) {
      slots_[index].gpu = {.source = "NVML", .index = index};
      blind(slots_[index], GpuTrouble::denied, "it has not been read yet");
    }
  }
  for (Slot& slot : slots_) slot.asked_at = steady_seconds();
}

void Sampler::take(WorkerMessage message) {
  if (message.driver) take_driver(std::move(*message.driver));
  if (message.xid && message.xid_device) handlers_.on_xid(*message.xid_device, *message.xid);
  std::optional<Gpu>& gpu = message.readings ? message.readings : message.identity;
  if (!gpu || !gpu->index || gpu->index >= std::ssize(slots_)) return;
  Slot& slot = slots_[*gpu->index];
  if (!gpu->uuid && slot.gpu.uuid) merge_gpu(*gpu, identity_of(slot.gpu), Prefer::worse);
  if (!message.readings) {
    if (!slot.gpu.uuid) merge_gpu(slot.gpu, *gpu, Prefer::worse);
    return;
  }

  slot.gpu = std::move(*gpu);
  slot.sampled_at = slot.asked_at = newest_sample_at_ = steady_seconds();
  slot.is_in_round = true;
  ++samples_;
  const auto is_awaited = [](const Slot& other) {
    return !other.is_in_round && !other.is_skipped && other.gpu.trouble != GpuTrouble::hung;
  };
  if (std::ranges::any_of(slots_, is_awaited)) return;
  for (Slot& each : slots_) each.is_in_round = false;
  opened_at_ = started_at_;
  round_is_due_ = true;
}

void Sampler::on_end(const ChildEnd& end) {
  const double now = steady_seconds();
  const Number culprit = process_->crashed_gpu();
  next_start_at_ = now + backed_off(0.5, failures_, 10);
  if (culprit && culprit < std::ssize(slots_)) {
    blind(slots_[*culprit], GpuTrouble::crashed, process_->describe_end(culprit, end));
    slots_[*culprit].rests_until = now + backed_off(2, failures_, 60);
    next_start_at_ = now;
  } else if (!end.succeeded()) {
    take_driver({.driver_access = DriverAccess{Outcome::crashed, {"NVML", process_->describe_end({}, end)}}});
  }
  ++failures_;
  output_ = {};
  process_.reset();
  handlers_.on_round();
}

bool Sampler::mark_hangs(double now) {
  if (!has_opened_) {
    if (now - started_at_ < timeout_.count()) return false;
    driver_ = {.driver_access = DriverAccess{Outcome::hung, {"NVML", process_->describe_hang({}, timeout_)}}};
    slots_.clear();
    return true;
  }
  bool hangs = false;
  for (Slot& slot : slots_) {
    if (slot.is_skipped || now - slot.asked_at < (interval_ + timeout_).count()) continue;
    if (slot.gpu.trouble != GpuTrouble::hung)
      blind(slot, GpuTrouble::hung, process_->describe_hang(slot.gpu.index, timeout_));
    hangs = true;
  }
  return hangs;
}

// A library that has met a fault may not notice that it is over, and a call may be stuck where only a kill reaches it.
bool Sampler::wants_fresh_start(double now, bool hangs) const {
  constexpr double kLeastLifeSeconds = 5;
  constexpr double kTroubledLifeSeconds = 60;
  const double life = now - started_at_;
  if (killed_) return false;
  if (hangs)
    return life > backed_off(2 * timeout_.count() + interval_.count(), failures_, 300) &&
           now - newest_hang_free_at_ > 1.5 * timeout_.count();
  const auto is_due = [&](const Slot& slot) {
    return slot.is_skipped ? now >= slot.rests_until : slot.gpu.trouble && life > kTroubledLifeSeconds;
  };
  return (restart_wanted_ && life > kLeastLifeSeconds) || std::ranges::any_of(slots_, is_due);
}

void Sampler::supervise() {
  constexpr double kSettledSeconds = 120;
  const double now = steady_seconds();
  if (killed_ && killed_->child().try_reap()) killed_.reset();
  if (process_) {
    if (const auto end = process_->child().try_reap()) {
      process_->child().read_remaining([this](std::string_view line) {
        if (auto message = NvmlProcess::parse(line)) take(std::move(*message));
      });
      on_end(*end);
    } else if (const bool hangs = mark_hangs(now); wants_fresh_start(now, hangs)) {
      failures_ += hangs ? 1 : 0;
      stop();
    } else if (!hangs) {
      newest_hang_free_at_ = now;
      if (now - started_at_ > kSettledSeconds) failures_ = 0;
    }
  } else if (!paused_ && now >= next_start_at_) {
    start();
  }
  const bool is_waiting = !process_ && !paused_ && !killed_;
  supervisor_.start_by(is_waiting ? Seconds(std::max(next_start_at_ - now, 0.0))
                                  : Seconds(std::min(timeout_.count() / 4, 1.0)));
}

bool Sampler::pause() {
  paused_ = true;
  if (killed_ && killed_->child().try_reap()) killed_.reset();
  if (process_) stop();
  return !process_ && !killed_;
}

void Sampler::resume() {
  if (!std::exchange(paused_, false)) return;
  slots_.clear();
  driver_ = {.driver_access = DriverAccess{Outcome::paused, {"NVML", "the agent is resuming"}}};
  next_start_at_ = 0;
  failures_ = 0;
  supervise();
}

Snapshot Sampler::latest() const {
  if (paused_)
    return {.driver_access = DriverAccess{Outcome::paused, {"NVML", "the agent is paused; run: gpuward agent resume"}}};
  Snapshot node = driver_;
  node.gpus.reserve(slots_.size());
  for (const Slot& slot : slots_) node.gpus.push_back(slot.gpu);
  return node;
}

Decimal Sampler::age_of(const Gpu& gpu) const {
  if (paused_ || !gpu.index || gpu.index >= std::ssize(slots_) || !slots_[*gpu.index].sampled_at) return std::nullopt;
  return steady_seconds() - slots_[*gpu.index].sampled_at.value_or(0);
}

}  // namespace gpuward
