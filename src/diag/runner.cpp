#include "diag/runner.h"

#include <poll.h>

#include <algorithm>
#include <numeric>

#include "base/lists.h"
#include "diag/speed_setting.h"
#include "driver/read_driver.h"
#include "model/merge.h"

namespace gpuward {
namespace {

using Scheme = TestTraits::Devices;

// Level 1 is over before a GPU has warmed up.
bool needs_watching(TestKind kind) {
  return kind != TestKind::context;
}

// The devices of one wave run at once, and waves run in turn.
std::vector<std::vector<std::vector<TestDevice>>> arrange_in_waves(Scheme scheme,
                                                                   const std::vector<TestDevice>& devices) {
  if (scheme == Scheme::together) return {{devices}};
  std::vector<std::vector<std::vector<TestDevice>>> waves;
  for (auto device = devices.begin(); device != devices.end(); ++device) {
    const auto is_in_the_way = [&](const TestDevice& other) {
      return scheme == Scheme::in_turn || (other.gpu == device->gpu && other.gpu_instance == device->gpu_instance);
    };
    const auto wave = static_cast<std::size_t>(std::count_if(devices.begin(), device, is_in_the_way));
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back({*device});
  }
  return waves;
}

}  // namespace

std::optional<TestResult> TestRunner::excuse(TestKind kind, const Target& target) const {
  TestResult result{.kind = kind, .device = target.device};
  const bool joins_gpus = traits_of(kind).devices == Scheme::together;
  const auto is_whole = [](const Target& other) { return !other.device.mig; };
  if (joins_gpus && (target.device.mig || std::ranges::count_if(plan_.targets, is_whole) < 2)) {
    result.end = TestEnd::not_applicable;
    result.detail = target.device.mig ? "MIG devices cannot reach each other" : "it needs two GPUs";
    return result;
  }
  // A second finding would only be an echo of the first, and perhaps on the wrong device.
  const auto failed = std::ranges::find_if(results_, [&](const TestResult& earlier) {
    return earlier.device.gpu == target.device.gpu && is_failure(earlier.end) && (joins_gpus || !earlier.peer);
  });
  result.detail = target.refusal             ? target.refusal
                  : stopped_by_              ? stopped_by_
                  : failed != results_.end() ? Text(fmt::format("it failed the {} test", name_of(failed->kind)))
                                             : std::nullopt;
  return result.detail ? std::optional(result) : std::nullopt;
}

Text TestRunner::reason_to_stop(TestKind kind) const {
  if (observer_.wants_to_stop()) return "interrupted";
  for (const Target& target : plan_.targets) {
    if (target.refusal || !needs_watching(kind)) continue;
    if (watch_.overheating_of(target.device.gpu))
      return fmt::format("stopped, since {} overheated", target.device.label());
    if (plan_.stop_temperature_c && watch_.hottest_of(target.device.gpu) >= plan_.stop_temperature_c)
      return fmt::format("stopped, since {} reached stop_temperature, {} C", target.device.label(),
                         *plan_.stop_temperature_c);
    const bool has_failed = std::ranges::any_of(results_, [&](const TestResult& result) {
      return result.device.gpu == target.device.gpu && is_failure(result.end);
    });
    // A little later than a hung kernel is noticed, since that is the better finding if it is both.
    if (!has_failed && watch_.silence_of(target.device.gpu) > plan_.hang_after * 1.5)
      return fmt::format("stopped, since the temperature of {} could not be watched", target.device.label());
  }
  return std::nullopt;
}

void TestRunner::supervise(TestKind kind, std::vector<TestProcess>& processes) {
  while (!std::ranges::all_of(processes, &TestProcess::is_over)) {
    std::vector<pollfd> outputs{{.fd = watch_.output(), .events = POLLIN}};
    bool is_ending = false;
    for (const TestProcess& process : processes) {
      if (process.is_over()) continue;
      outputs.push_back({.fd = process.output(), .events = POLLIN});
      is_ending = is_ending || process.output() < 0;
    }
    ::poll(outputs.data(), outputs.size(), is_ending ? 2 : 100);

    watch_.attend();
    if (!stopped_by_) stopped_by_ = reason_to_stop(kind);
    for (TestProcess& process : processes) {
      process.attend(plan_.hang_after);
      if (stopped_by_) process.stop(*stopped_by_);
    }
    observer_.on_progress(name_of(kind), time_left(end_));
  }
}

void TestRunner::run_wave(TestKind kind, const std::vector<Devices>& groups, Deadline deadline) {
  std::vector<TestProcess> processes;
  for (const Devices& group : groups) {
    auto process = stopped_by_ ? fail("{}", *stopped_by_) : TestProcess::start(kind, group, deadline);
    if (process) {
      processes.push_back(std::move(*process));
      continue;
    }
    for (const TestDevice& device : group)
      results_.push_back({.kind = kind, .device = device, .detail = process.error().message});
  }
  supervise(kind, processes);
  for (TestProcess& process : processes) append(results_, process.take_results());
}

void TestRunner::read_gpus_again(std::size_t first_new_result) {
  const std::vector<Gpu> before = node_.gpus;
  Snapshot now = read_driver(deadline_in(plan_.driver_timeout));
  for (Gpu& gpu : now.gpus) {
    // One that has been lost cannot say which it is.
    if (const auto was = std::ranges::find(before, gpu.index, &Gpu::index); was != before.end() && !gpu.uuid)
      merge_gpu(gpu, identity_of(*was), Prefer::existing);
  }
  node_.driver_access = std::move(now.driver_access);
  if (!now.gpus.empty()) node_.gpus = std::move(now.gpus);

  std::vector<std::string> counted;
  for (TestResult& result : std::span(results_).subspan(first_new_result)) {
    const std::string& uuid = result.device.gpu;
    if (!holds(counted, uuid)) {
      counted.push_back(uuid);
      result.load = watch_.load_of(uuid);
      const auto was = std::ranges::find(before, uuid, &Gpu::uuid);
      if (const auto is = node_.gpu_with_uuid(uuid); is && was != before.end())
        add_errors_between(*was, node_.gpus[*is], *result.load);
      if (const Text heat = watch_.overheating_of(uuid); heat && !is_failure(result.end)) {
        result = {.kind = result.kind,
                  .device = result.device,
                  .end = TestEnd::overheated,
                  .detail = heat,
                  .seconds = result.seconds,
                  .load = result.load};
      }
    }
    const auto is_disturbed = [&](const Target& target) {
      return target.is_shared && (target.device.gpu == uuid || target.device == result.peer);
    };
    if (result.speed && std::ranges::none_of(plan_.targets, is_disturbed)) {
      describe_setting(result, before);
    } else {
      result.setting.clear();
      result.ceiling.reset();
    }
  }
}

void TestRunner::run_test(TestKind kind, Seconds time) {
  const Scheme scheme = traits_of(kind).devices;
  std::vector<TestResult> excused;
  Devices devices;
  for (const Target& target : plan_.targets) {
    if (auto result = excuse(kind, target)) {
      excused.push_back(std::move(*result));
    } else {
      devices.push_back(target.device);
    }
  }
  if (scheme == Scheme::together && devices.size() == 1) {
    excused.push_back({.kind = kind, .device = devices.front(), .detail = "no other GPU is left to test it with"});
    devices.clear();
  }
  append(results_, std::move(excused));
  if (devices.empty()) return;

  const std::size_t first_new_result = results_.size();
  const Deadline deadline = deadline_in(time);
  if (needs_watching(kind)) watch_.begin_test();
  const auto waves = arrange_in_waves(scheme, devices);
  for (std::size_t i = 0; i < waves.size(); ++i)
    run_wave(kind, waves[i], deadline_in(time_left(deadline) / (waves.size() - i)));
  read_gpus_again(first_new_result);
}

std::vector<TestResult> TestRunner::run() {
  end_ = deadline_in(plan_.duration);
  // What a test leaves or overruns is shared among those that follow.
  const auto weight_of = [&](TestKind kind) {
    return traits_of(kind).devices == Scheme::together && plan_.targets.size() < 2 ? 0 : traits_of(kind).seconds;
  };
  for (auto kind = plan_.tests.begin(); kind != plan_.tests.end(); ++kind) {
    const double all = std::transform_reduce(kind, plan_.tests.end(), 0.0, std::plus{}, weight_of);
    run_test(*kind, all > 0 ? time_left(end_) * weight_of(*kind) / all : Seconds(0));
  }
  return std::move(results_);
}

}  // namespace gpuward
