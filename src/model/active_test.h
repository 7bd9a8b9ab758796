#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/finding.h"
#include "model/verdict.h"

namespace gpuward {

// In the order in which they run: each relies on those before it having passed.
enum class TestKind {
  context,
  memory,
  memory_bandwidth,
  host_to_device,
  device_to_host,
  peer_copy,
  fp32,
  fp64,
  fp64_tensor,
  fp16_tensor,
  all_reduce
};
constexpr auto names_of(TestKind /*unused*/) {
  return std::to_array<std::string_view>({"context", "memory", "memory-bandwidth", "host-to-device", "device-to-host",
                                          "peer-copy", "fp32", "fp64", "fp64-tensor", "fp16-tensor", "all-reduce"});
}

struct TestTraits {
  // A link to the host is timed alone, since GPUs share PCIe switches and host memory.
  enum class Devices { all_at_once, in_turn, together };
  enum class Subject { memory, link, arithmetic };

  std::int64_t level;
  double seconds;  // by default, for the whole node
  Devices devices;
  Subject subject;
  std::string_view unit;  // of its speed, if it has one
};

constexpr TestTraits traits_of(TestKind kind) {
  using enum TestTraits::Devices;
  using enum TestTraits::Subject;
  constexpr std::array<TestTraits, names_of(TestKind{}).size()> kTraits{{
      {1, 0, all_at_once, memory, ""},
      {2, 70, all_at_once, memory, ""},
      {2, 5, all_at_once, memory, "GB/s"},
      {2, 12, in_turn, link, "GB/s"},
      {2, 12, in_turn, link, "GB/s"},
      {2, 21, together, link, "GB/s"},
      {3, 150, all_at_once, arithmetic, "TFLOP/s"},
      {3, 90, all_at_once, arithmetic, "TFLOP/s"},
      {3, 60, all_at_once, arithmetic, "TFLOP/s"},
      {3, 300, all_at_once, arithmetic, "TFLOP/s"},
      {3, 180, together, link, ""},
  }};
  return kTraits.at(static_cast<std::size_t>(kind));
}

enum class TestEnd { passed, not_applicable, not_run, slow, wrong_data, wrong_arithmetic, gpu_error, hung, overheated };
constexpr auto names_of(TestEnd /*unused*/) {
  return std::to_array<std::string_view>({"passed", "not-applicable", "not-run", "slow", "wrong-data",
                                          "wrong-arithmetic", "gpu-error", "hung", "overheated"});
}
constexpr bool is_failure(TestEnd end) {
  return end > TestEnd::slow;
}

// A GPU, or one MIG device on it.
struct TestDevice {
  std::string gpu;  // its UUID
  Text mig;
  Number index;
  Number gpu_instance;  // MIG devices in the same one share its memory

  bool operator==(const TestDevice&) const = default;

  [[nodiscard]] const std::string& uuid() const { return mig ? *mig : gpu; }
  [[nodiscard]] std::string label() const { return "GPU " + (index ? std::to_string(*index) : gpu); }
};

// How a GPU bore one test, as NVML saw it. Counts are what the test added.
struct TestLoad {
  double seconds = 0;
  Decimal power_w;  // the median
  Decimal power_limit_w;
  Number hottest_c;
  Number sm_clock_mhz;  // the median
  std::int64_t samples = 0;
  std::int64_t throttled_samples = 0;  // by heat or the hardware, not by the power limit
  std::int64_t clock_reasons = 0;      // all that were seen
  std::int64_t corrected_errors = 0;
  std::int64_t uncorrected_errors = 0;
  std::vector<NvLink> erring_links;
};

// One test on one device, or on the link from it to `peer`.
struct TestResult {
  TestKind kind = TestKind::context;
  TestDevice device;
  std::optional<TestDevice> peer;
  TestEnd end = TestEnd::not_run;
  Text detail;                // why it did not run, or what went wrong
  bool on_host_link = false;  // the fault is there, though the test is not of a link
  std::vector<std::string> evidence;
  double seconds = 0;
  Number bytes;         // of memory that it covered
  Decimal speed;        // in the test's unit
  Decimal ceiling;      // what the clocks and widths allow
  std::string model;    // of the GPU or MIG device
  std::string setting;  // all that may rightly change the speed: only results with the same one are compared closely
  Decimal usual_speed;  // from this device's earlier results
  std::optional<TestLoad> load;
};

// Another program that a level runs too.
struct TestCommand {
  std::string name;
  std::vector<std::string> arguments;
  Seconds timeout{1800};
};

struct CommandResult {
  enum class End { passed, warned, failed, not_run, reported };  // a report is judged by the rules

  std::string name;
  End end = End::not_run;
  Text detail;
  double seconds = 0;
  End by_status = End::passed;  // counts if its report shows no reason for that status
};
constexpr auto names_of(CommandResult::End /*unused*/) {
  return std::to_array<std::string_view>({"passed", "warned", "failed", "not-run", "reported"});
}

struct TestRun {
  std::int64_t level = 1;
  std::int64_t started_at = 0;
  double seconds = 0;
  std::vector<TestResult> results;
  std::vector<CommandResult> commands;
  bool is_whole_level = true;
  bool is_whole_node = true;
  Verdict verdict = Verdict::unknown;
};

// A finding of a test, which counts against the GPU until it passes the same test.
struct StandingFailure {
  TestKind kind = TestKind::context;
  TestDevice device;
  std::optional<TestDevice> peer;
  double seconds = 0;  // how long it took to show; a shorter pass proves nothing
  Finding finding;
  std::vector<std::string> bad_links_to;  // UUIDs, where the GPU is blamed for several links
  bool is_of_a_command = false;           // it has no kind and perhaps no device, and needs its whole level to pass
};

// When a test had some GPUs, on the kernel log's own clock.
struct TestWindow {
  std::int64_t id = 0;
  Text boot_id;
  std::vector<PciAddress> gpus;
  double after_uptime = 0;
  Decimal until_uptime;      // nothing while it runs
  std::int64_t ends_by = 0;  // seconds since 1970; for a test that was killed
};

// A reset that gpuward made. The driver logs none.
struct GpuReset {
  Text boot_id;
  std::vector<std::string> gpus;  // UUIDs; none for all GPUs and NVSwitches
  double after_uptime = 0;
};

// A process that still held a GPU after its job had ended.
struct Leftover {
  Text boot_id;
  std::string gpu;
  std::int64_t pid = 0;
  std::string job;
};

// What `check` and the agent need to know of what other commands have done and seen.
struct TestRecord {
  std::vector<StandingFailure> failures;
  std::vector<TestWindow> windows;
  std::vector<GpuReset> resets;
  std::vector<Leftover> leftovers;
};

}  // namespace gpuward
