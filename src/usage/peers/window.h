#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/peers.h"

namespace gpuward {

// A node's samples of the last ten minutes. It takes every round at first, and fewer as it fills. Times are seconds on
// a clock that never goes back.
class PeerWindow {
 public:
  static constexpr double kSpanSeconds = 600;
  static constexpr std::size_t kMostSamples = 64;  // of each GPU

  // False if `add` would do nothing, which spares a caller the gathering.
  [[nodiscard]] bool is_due(double now) const { return !added_at_ || now - *added_at_ >= gap_; }

  // A GPU starts afresh when its job changes.
  void add(const std::vector<Gpu>& fresh_gpus, const std::map<std::string, std::string>& job_by_gpu_uuid, double now);

  // By index, and without the node's name.
  [[nodiscard]] std::vector<PeerGpu> recent(double now) const;

 private:
  std::vector<PeerGpu> gpus_;  // each with one stint
  Decimal added_at_;
  double gap_ = 0;
};

}  // namespace gpuward
