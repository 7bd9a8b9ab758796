#pragma once

#include <optional>
#include <vector>

#include "base/child.h"
#include "base/shared_memory.h"
#include "driver/cuda_session.h"
#include "model/active_test.h"

namespace gpuward {

// The child process that runs one test on one device, or on all of those that it joins. A fault ends only its own
// process, and whatever the process held is freed when it ends.
class TestProcess {
 public:
  static Result<TestProcess> start(TestKind kind, std::vector<TestDevice> devices, Deadline deadline);

  // Takes in what the child has said, and kills it if one call to the driver has lasted for `hang_after`.
  void attend(Seconds hang_after);
  void stop(std::string why);

  [[nodiscard]] int output() const { return has_output_ ? child_.output() : -1; }
  [[nodiscard]] bool is_over() const { return is_over_; }

  // At least one for each device.
  [[nodiscard]] std::vector<TestResult> take_results();

 private:
  TestProcess(TestKind kind, std::vector<TestDevice> devices, Shared<cuda::Trace> trace, Child child)
      : kind_(kind), devices_(std::move(devices)), trace_(std::move(trace)), child_(std::move(child)) {}
  void take_line(std::string_view line);
  void on_hang(Seconds waited);

  TestKind kind_;
  std::vector<TestDevice> devices_;
  Shared<cuda::Trace> trace_;
  Child child_;
  std::vector<TestResult> results_;
  Text cut_short_by_;
  double started_at_ = steady_seconds();
  double moved_at_ = started_at_;
  Decimal killed_at_;
  unsigned calls_ = 0;
  bool is_complete_ = false;
  bool has_output_ = true;
  bool is_over_ = false;
};

}  // namespace gpuward
