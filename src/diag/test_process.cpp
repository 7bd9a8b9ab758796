#include "diag/test_process.h"

#include <poll.h>

#include <algorithm>

#include "base/text.h"
#include "codec/test_fields.h"
#include "codec/wire.h"
#include "diag/workloads/workloads.h"

namespace gpuward {
namespace {

constexpr std::string_view kComplete = "!";  // no encoded result begins so

auto workload_for(TestKind kind) {
  switch (kind) {
    case TestKind::context:
      return test_context;
    case TestKind::memory:
      return test_memory;
    case TestKind::memory_bandwidth:
      return test_memory_bandwidth;
    case TestKind::host_to_device:
      return test_host_to_device;
    case TestKind::device_to_host:
      return test_device_to_host;
    default:
      return test_matrix_product;
  }
}

void run_in_child(TestKind kind, const std::vector<TestDevice>& devices, Deadline deadline, cuda::Trace& trace,
                  const LineSink& send) {
  const double started = steady_seconds();
  const ResultSink report = [&](TestResult result) {
    result.kind = kind;
    if (result.seconds == 0) result.seconds = steady_seconds() - started;
    send(wire::encode(result));
  };
  std::vector<std::string> uuids;
  uuids.reserve(devices.size());
  for (const TestDevice& device : devices) uuids.push_back(device.uuid());
  cuda::Session session(join(uuids, ","), trace);
  std::vector<Bench> benches;
  benches.reserve(devices.size());
  for (const TestDevice& device : devices) benches.emplace_back(session, static_cast<int>(benches.size()), device);

  if (session.works() && devices.size() > 1) {
    (kind == TestKind::peer_copy ? test_peer_copies : test_all_reduce)(benches, deadline, report);
  } else if (session.works()) {
    TestResult result{.kind = kind, .device = devices.front(), .end = TestEnd::passed};
    workload_for(kind)(benches.front(), deadline, result);
    if (session.works()) report(std::move(result));
  }
  if (const auto& failure = session.failure()) {
    report({.device = devices.at(std::max(failure->device, 0)),
            .end = failure->blames_gpu ? TestEnd::gpu_error : TestEnd::not_run,
            .detail = failure->what});
  } else {
    send(kComplete);
  }
}

}  // namespace

Result<TestProcess> TestProcess::start(TestKind kind, std::vector<TestDevice> devices, Deadline deadline) {
  auto trace = share_with_children<cuda::Trace>();
  if (!trace) return fail(trace.error());
  auto child = Child::fork([&](const LineSink& send) { run_in_child(kind, devices, deadline, **trace, send); });
  if (!child) return fail(child.error());
  return TestProcess(kind, std::move(devices), std::move(*trace), std::move(*child));
}

void TestProcess::take_line(std::string_view line) {
  if (line == kComplete) is_complete_ = true;
  auto result = wire::decode<TestResult>(line);
  if (!result) return;
  if (result->end != TestEnd::passed && !cut_short_by_)
    cut_short_by_ = fmt::format("{}: {}", result->device.label(), result->detail.value_or(""));
  results_.push_back(std::move(*result));
}

void TestProcess::on_hang(Seconds waited) {
  const char* call = trace_->call;
  const int device = trace_->device;
  std::string what =
      fmt::format("{} had not returned after {}", call != nullptr ? call : "start-up", format_duration(waited));
  // Starting the driver concerns every GPU, and compiling the kernels none.
  const bool is_gpus_own = device >= 0 && std::string_view(call) != cuda::kLoadModule.name;
  if (is_gpus_own && !is_complete_ &&
      std::ranges::none_of(results_, [](const TestResult& result) { return result.end == TestEnd::gpu_error; })) {
    results_.push_back({.kind = kind_,
                        .device = devices_.at(device),
                        .end = TestEnd::hung,
                        .detail = what,
                        .seconds = steady_seconds() - started_at_});
    what = fmt::format("{}: {}", devices_.at(device).label(), what);
  }
  stop(std::move(what));
}

void TestProcess::attend(Seconds hang_after) {
  // The driver takes some seconds to tear down a context that is at work, and may never finish with a sick GPU.
  constexpr double kLongestDeathSeconds = 15;
  if (is_over_) return;
  for (pollfd waiting{.fd = output(), .events = POLLIN}; has_output_ && ::poll(&waiting, 1, 0) > 0;)
    has_output_ = child_.read_lines([this](std::string_view line) { take_line(line); });

  const double now = steady_seconds();
  if (const auto end = child_.try_reap()) {
    child_.read_remaining([this](std::string_view line) { take_line(line); });
    const char* call = trace_->call;
    if (!cut_short_by_)
      cut_short_by_ = fmt::format("the test's process {} in {}", end->describe(), call != nullptr ? call : "start-up");
    is_over_ = true;
  } else if (killed_at_) {
    is_over_ = now - *killed_at_ > kLongestDeathSeconds;
  } else if (const unsigned calls = trace_->calls; std::exchange(calls_, calls) != calls) {
    moved_at_ = now;
  } else if (now - moved_at_ > hang_after.count()) {
    on_hang(hang_after);
  }
}

void TestProcess::stop(std::string why) {
  if (is_over_ || killed_at_) return;
  cut_short_by_ = std::move(why);
  killed_at_ = steady_seconds();
  child_.kill();
}

std::vector<TestResult> TestProcess::take_results() {
  for (const TestDevice& device : devices_) {
    // Some pairs of a test that was cut short have passed, and that is no pass for the device.
    const bool is_settled = std::ranges::any_of(
        results_, [&](const TestResult& result) { return result.device == device && (is_complete_ || !result.peer); });
    if (!is_settled)
      results_.push_back(
          {.kind = kind_, .device = device, .detail = cut_short_by_, .seconds = steady_seconds() - started_at_});
  }
  return std::move(results_);
}

}  // namespace gpuward
