#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "model/peers.h"

// One synchronous training job on nodes of eight H100s, from a model of the hardware that knows nothing of how GPUs are
// compared.

namespace gpuward::simulation {

// The same numbers with every standard library, and quick without optimisation.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  double between(double low, double high) { return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53; }
  int below(int count) { return static_cast<int>(between(0, count)); }
  bool chance(double share) { return between(0, 1) < share; }

  // With true tails, for what is drawn once for a part.
  double normal(double sigma) {
    const double radius = std::sqrt(-2 * std::log(1 - between(0, 1)));
    return sigma * radius * std::cos(between(0, 6.283185307));
  }

  // A factor near 1, from the sum of four uniform numbers, for what is drawn in every sample.
  double jitter(double sigma) {
    const std::uint64_t bits = next();
    const std::uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return 1 + sigma * (static_cast<double>(sum) - 131070) / 37837;
  }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

constexpr int kGpusPerNode = 8;

struct Plan {
  std::uint64_t seed = 0;
  int nodes = 32;
  int samples = 12;
  int slow_node = -1;    // by 20%
  int slow_rank = -1;    // by 10%
  int hungry_rank = -1;  // draws 15% more, which takes a job that leaves room under the power cap
};

class Cluster {
 public:
  explicit Cluster(const Plan& plan) : plan_(plan), dice_(plan.seed) {
    // Above 0.63 or so, GPUs meet the cap and lower their clocks.
    intensity_ = dice_.between(0.3, plan.hungry_rank < 0 ? 0.8 : 0.45);
    stages_ = 1 << dice_.below(4);
    for (int stage = 0; stage < stages_; ++stage) stage_work_.push_back(dice_.between(0.8, 1));
    first_rank_work_ = dice_.between(1, 1.3);
    has_profiling_ = dice_.chance(0.5);
    has_job_ = dice_.chance(0.5);
    // As with batches of unequal length. The lighter ranks either wait in a kernel or leave the GPU idle.
    unevenness_ = dice_.chance(0.5) ? dice_.between(0.05, 0.3) : 0;
    waits_idle_ = dice_.chance(0.5);
    pace_ = plan.slow_node >= 0 ? 0.8 : plan.slow_rank >= 0 ? 0.9 : 1;
    for (int i = 0; i < plan.samples; ++i) {
      const bool writes_checkpoint = plan.samples > 1 && dice_.chance(0.05);
      phases_.push_back(writes_checkpoint ? 0.05 : dice_.jitter(0.05));
    }
  }

  std::vector<PeerGpu> run() {
    std::vector<PeerGpu> gpus;
    for (int node = 0; node < plan_.nodes; ++node) {
      const double inlet_c = 23 + dice_.normal(2);
      for (int index = 0; index < kGpusPerNode; ++index) {
        const Rank rank = rank_at(node, index, inlet_c);
        PeerGpu& gpu =
            gpus.emplace_back(PeerGpu{.node = fmt::format("gpu{:02}", node), .index = index, .model = "H100"});
        Stint& stint = gpu.stints.emplace_back(Stint{.job = has_job_ ? Text("4711") : Text()});
        stint.samples.reserve(phases_.size());
        // One GPU in twenty dips for up to a quarter of the time.
        const int dips_from = dice_.chance(0.05) ? dice_.below(plan_.samples) : plan_.samples;
        for (int i = 0; i < plan_.samples; ++i)
          stint.samples.push_back(look(rank, i, i >= dips_from && i < dips_from + plan_.samples / 4));
      }
    }
    return gpus;
  }

 private:
  struct Rank {
    double work;
    double busy;
    double traffic;
    double memory_mib;
    double speed;
    double appetite;  // silicon and sensor
    double air_c;
    double c_per_w;
  };

  Rank rank_at(int node, int index, double inlet_c) {
    const int number = node * kGpusPerNode + index;
    const int stage = node * stages_ / plan_.nodes;
    const double extra = number == 0 ? first_rank_work_ : 1;
    const double share = 1 - dice_.between(0, unevenness_);
    return {.work = intensity_ * stage_work_[stage] * extra * share * dice_.jitter(0.015),
            .busy = 0.985 * (waits_idle_ ? share : 1),
            .traffic = stages_ > 1 && (stage == 0 || stage == stages_ - 1) ? 20e9 : 40e9,
            .memory_mib = (66000 - 2500 * stage) * std::sqrt(extra) * dice_.jitter(0.005),
            .speed = node == plan_.slow_node     ? 0.8
                     : number == plan_.slow_rank ? 0.9
                                                 : 1,
            .appetite = (1 + dice_.normal(0.018)) * (number == plan_.hungry_rank ? 1.15 : 1),
            .air_c = inlet_c + (index % 2 == 1 ? 11 : 0),  // the rear row breathes the front row's air
            .c_per_w = 0.058 * (1 + dice_.normal(0.05))};
  }

  PeerSample look(const Rank& rank, int i, bool dips) {
    constexpr double kRestW = 120;
    constexpr double kCapW = 700;
    const double phase = phases_[i];
    // Every rank works at the pace of the slowest, and waits in a kernel that counts as utilisation.
    const double work = rank.work * phase * pace_ * dice_.jitter(0.03);
    const double appetite = rank.appetite * (1 + 0.001 * (rank.air_c - 28));
    const double wanted_w = 920 * work;
    const double room_w = kCapW / appetite - kRestW;
    const double capped = wanted_w > room_w ? std::pow(room_w / wanted_w, 0.4) : 1;
    const double clock = capped * rank.speed * (dips ? 0.7 : 1);
    const double power_w = (kRestW + wanted_w * std::pow(capped, 2.5) * (dips ? 0.6 : rank.speed)) * appetite;
    const auto noisy = [this](double value, double sigma) { return static_cast<float>(value * dice_.jitter(sigma)); };
    const float busy = noisy(phase < 0.1 ? 0.05 : rank.busy, 0.015);
    PeerSample sample{.at = 30.0 * i,
                      .utilization = busy < 1 ? busy : 1,
                      .dram_activity = noisy(0.6 * work, 0.03),
                      .memory_mib = static_cast<float>(rank.memory_mib),
                      .sm_clock_mhz = 15 * std::round(noisy(1980 * clock, 0.008) / 15),
                      .power_w = noisy(power_w, 0.025),
                      .temperature_c = std::round(noisy(rank.air_c + rank.c_per_w * power_w, 0.015))};
    if (has_profiling_) {
      sample.tensor_activity = noisy(0.8 * work / clock, 0.02);
      sample.nvlink_bytes_per_s = noisy(rank.traffic * phase * pace_, 0.1);
    }
    return sample;
  }

  Plan plan_;
  Dice dice_;
  double intensity_ = 0;
  int stages_ = 1;
  std::vector<double> stage_work_;
  double first_rank_work_ = 1;
  bool has_profiling_ = false;  // else it has what nvidia-smi gives
  bool has_job_ = false;
  double unevenness_ = 0;
  bool waits_idle_ = false;
  double pace_ = 1;
  std::vector<double> phases_;
};

}  // namespace gpuward::simulation
