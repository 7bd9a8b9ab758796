#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "driver/nvml_process.h"
#include "net/event_loop.h"

namespace gpuward {

// Keeps a process that samples the GPUs alive, and holds the latest that each GPU said. There are never more than two
// such processes: one at work, and one that was killed and that the driver will not let die.
class Sampler {
 public:
  struct Handlers {
    std::function<void()> on_round;  // every GPU that can answer has, or something else changed
    std::function<void(const PciAddress&, std::int64_t xid)> on_xid;
  };

  Sampler(EventLoop& loop, Handlers handlers);

  // Starts, or starts again if the interval is new.
  void configure(Seconds interval, Seconds timeout);
  void restart_soon();

  // True once no process of ours holds the driver.
  bool pause();
  void resume();

  [[nodiscard]] Snapshot latest() const;
  [[nodiscard]] Decimal age_of(const Gpu& gpu) const;
  [[nodiscard]] double newest_sample_age() const { return steady_seconds() - newest_sample_at_; }
  [[nodiscard]] double driver_opened_at() const { return opened_at_; }
  [[nodiscard]] bool is_paused() const { return paused_; }
  [[nodiscard]] std::uint64_t samples() const { return samples_; }
  [[nodiscard]] std::uint64_t restarts() const { return starts_ > 0 ? starts_ - 1 : 0; }

 private:
  struct Slot {
    Gpu gpu;
    Decimal sampled_at;
    double asked_at = 0;     // since when an answer has been awaited
    double rests_until = 0;  // after it crashed the process
    bool is_skipped = false;
    bool is_in_round = false;
  };

  void start();
  void stop();
  void on_output();
  void take(WorkerMessage message);
  void take_driver(Snapshot driver);
  void on_end(const ChildEnd& end);
  void supervise();
  bool mark_hangs(double now);
  [[nodiscard]] bool wants_fresh_start(double now, bool hangs) const;
  static void blind(Slot& slot, GpuTrouble trouble, std::string detail);

  EventLoop& loop_;
  Handlers handlers_;
  Seconds interval_{0};
  Seconds timeout_{0};
  std::optional<NvmlProcess> process_;
  std::optional<NvmlProcess> killed_;
  ReadWatch output_;
  Timer supervisor_;

  Snapshot driver_;
  std::vector<Slot> slots_;
  double started_at_ = 0;
  double opened_at_ = 0;
  double next_start_at_ = 0;
  double newest_hang_free_at_ = 0;
  double newest_sample_at_ = steady_seconds();
  int failures_ = 0;  // in a row; they lengthen the waits
  bool has_opened_ = false;
  bool restart_wanted_ = false;
  bool round_is_due_ = false;
  bool paused_ = false;
  std::uint64_t samples_ = 0;
  std::uint64_t starts_ = 0;
};

}  // namespace gpuward
