#pragma once

#include <functional>
#include <string>
#include <vector>

#include "diag/gpu_watch.h"
#include "diag/targets.h"
#include "diag/test_process.h"

namespace gpuward {

struct TestPlan {
  std::vector<TestKind> tests;
  std::vector<Target> targets;
  Seconds duration{0};  // of all the tests together
  Seconds hang_after{60};
  Seconds driver_timeout{10};
  Number stop_temperature_c;
};

// Whoever started the tests.
struct TestObserver {
  std::function<void(std::string_view test, Seconds left)> on_progress;  // several times a second
  std::function<bool()> wants_to_stop;
};

// Runs tests one after another, each in child processes, while it watches the GPUs.
class TestRunner {
 public:
  // `node` is the node as it is now. Its GPUs are read again after each test.
  TestRunner(const TestPlan& plan, Snapshot& node, const TestObserver& observer)
      : plan_(plan), node_(node), observer_(observer) {}

  // There is at least one result for each test and target.
  std::vector<TestResult> run();

  [[nodiscard]] const Text& stopped_by() const { return stopped_by_; }
  [[nodiscard]] std::vector<GpuWatch::Xid> take_xids() { return watch_.take_xids(); }

 private:
  using Devices = std::vector<TestDevice>;

  [[nodiscard]] std::optional<TestResult> excuse(TestKind kind, const Target& target) const;
  void run_test(TestKind kind, Seconds time);
  void run_wave(TestKind kind, const std::vector<Devices>& groups, Deadline deadline);
  void supervise(TestKind kind, std::vector<TestProcess>& processes);
  [[nodiscard]] Text reason_to_stop(TestKind kind) const;
  void read_gpus_again(std::size_t first_new_result);

  const TestPlan& plan_;
  Snapshot& node_;
  const TestObserver& observer_;
  GpuWatch watch_;
  std::vector<TestResult> results_;
  Deadline end_;
  Text stopped_by_;
};

}  // namespace gpuward
