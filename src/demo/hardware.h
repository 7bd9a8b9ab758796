#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "demo/dice.h"
#include "demo/job_kinds.h"
#include "model/snapshot.h"
#include "sources/live_log.h"

namespace gpuward::demo {

struct GpuModel {
  std::string_view name;
  std::string_view vbios;
  std::int64_t memory_mib = 0;
  std::int64_t nvlinks = 0;  // with any, the node has NVSwitches
  std::int64_t sm_clock_mhz = 0;
  std::int64_t memory_clock_mhz = 0;
  std::int64_t pcie_generation = 0;
  double power_limit_w = 0;
  double memory_gb_per_s = 0;
  double tensor_tflops = 0;
};

inline constexpr GpuModel kH100{"NVIDIA H100 80GB HBM3", "96.00.74.00.01", 81559, 18, 1980, 2619, 5, 700, 3000, 650};
inline constexpr GpuModel kA100{"NVIDIA A100-SXM4-80GB", "92.00.45.00.05", 81920, 12, 1410, 1593, 4, 400, 1800, 270};
inline constexpr GpuModel kL40S{"NVIDIA L40S", "95.02.66.00.02", 46068, 0, 2520, 9001, 4, 350, 750, 220};

constexpr std::size_t kGpusPerNode = 8;
constexpr std::string_view kUsualDriver = "570.158.01";

// One GPU: what the driver would say of it, and what is really wrong with it.
struct Board {
  Gpu gpu;
  double power_factor = 1;
  double cooling_c = 0;  // against the others
  double corrected_errors_per_day = 0;
  double nvlink_errors_per_minute = 0;
  bool is_overheating = false;
  bool has_bad_memory = false;
  bool has_crashed_its_job = false;  // until the scheduler has noticed
};

struct Demand {
  Load load;
  Number pid;
};

// A simulated server and its driver. It gives readings and log lines, and judges nothing.
class Hardware {
 public:
  Hardware(std::string host, const GpuModel& model);

  // Moves its readings and counters on to `steady`. `demands` are beside the boards.
  void run(double steady, std::span<const Demand> demands);
  [[nodiscard]] Snapshot snapshot() const;  // without the log
  void add_log_to(Snapshot& node) const { log_->add_to(node); }

  void log(std::string_view message);
  void log_xid(std::size_t gpu, int code, std::string_view text);
  void reset(std::size_t gpu);
  void reboot();

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const GpuModel& model() const { return *model_; }
  [[nodiscard]] std::string boot_id() const { return std::to_string(boots_); }
  [[nodiscard]] double uptime() const { return steady_ - booted_at_; }

  std::vector<Board> boards;
  std::string driver{kUsualDriver};
  std::string fabric_manager{kUsualDriver};  // its version; it runs only with the same driver
  bool breaks_jobs = false;                  // for no reason that a reading shows

 private:
  void take_readings(Board& board, const Demand& demand);
  void count_errors(Board& board, double seconds);

  std::string host_;
  const GpuModel* model_;
  Dice dice_;
  std::unique_ptr<LiveLog> log_ = std::make_unique<LiveLog>();
  std::int64_t boots_ = 0;
  double steady_;
  double booted_at_;
};

}  // namespace gpuward::demo
