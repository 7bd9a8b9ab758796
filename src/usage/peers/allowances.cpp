#include "usage/peers/allowances.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "usage/peers/groups.h"

namespace gpuward::peers {
namespace {

constexpr double kAll = std::numeric_limits<double>::infinity();
constexpr float kLeastTraffic = 100e6;  // bytes a second; below it a link carries no part of the work

Decimal ratio(PeerMeasure measure, const PeerSample& gpu, const PeerSample& peers) {
  return gpu.*measure > 0 && peers.*measure > 0 ? Decimal(*(gpu.*measure) / *(peers.*measure)) : std::nullopt;
}

// The offset is for a unit that is nearly unused, which can double its activity to no effect.
Decimal log_of_activity(Reading share) {
  return share ? Decimal(std::log(*share + 0.1)) : std::nullopt;
}

Decimal log_of(Reading reading) {
  return reading > 0 ? Decimal(std::log(*reading)) : std::nullopt;
}

// Unknown if the input has neither clock reasons nor a power limit.
Flag is_at_power_cap(const PeerSample& sample) {
  if ((sample.clock_reasons.value_or(0) & clock_reason::kPowerCap) != 0) return true;
  if (sample.power_w && sample.power_limit_w) return *sample.power_w >= 0.9 * *sample.power_limit_w;
  return sample.clock_reasons ? Flag(false) : std::nullopt;
}

double link_allowance(PeerMeasure link, const Profile& gpu, const PeerSample& peers, LinkStanding standing) {
  constexpr double kUnderHalf = 0.38;
  constexpr double kNextToNone = 0.02;
  if (peers.*link < kLeastTraffic) return kAll;
  const double share = ratio(link, gpu.typical, peers).value_or(0);
  // It may be running a program of its own.
  if (!gpu.job && (share < kNextToNone || !standing.is_only_one_low)) return kAll;
  // The ends of a pipeline have one neighbour where the other stages have two.
  const bool is_alike = is_like_load(gpu.typical, peers);
  if (share >= kUnderHalf) return standing.is_only_one_low && is_alike && !standing.is_first_or_last ? 0 : kAll;
  return standing.is_only_one_low || is_alike ? 0 : kAll;
}

}  // namespace

// What is done in a second. A straggler is busy in more of its cycles than the ranks that wait for it, yet does no
// more.
Decimal work_in(const PeerSample& sample) {
  constexpr float kAnyClockMhz = 1500;
  const auto per_second = [&](Reading share_of_cycles) {
    return share_of_cycles ? Reading(*share_of_cycles * sample.sm_clock_mhz.value_or(kAnyClockMhz) / kAnyClockMhz)
                           : std::nullopt;
  };
  const Decimal cores =
      log_of_activity(per_second(sample.tensor_activity ? sample.tensor_activity : sample.sm_activity));
  const Decimal memory = log_of_activity(sample.dram_activity);
  if (cores && memory) return (*cores + *memory) / 2;
  return cores ? cores : memory ? memory : log_of_activity(per_second(sample.utilization));
}

Decimal time_busy_in(const PeerSample& sample) {
  return log_of(sample.utilization);
}

Decimal clock_in(const PeerSample& sample) {
  return log_of(sample.sm_clock_mhz);
}

Decimal power_in(const PeerSample& sample) {
  return log_of(sample.power_w);
}

bool has_other_limit(const PeerSample& gpu, const PeerSample& peers) {
  return std::abs(ratio(&PeerSample::power_limit_w, gpu, peers).value_or(1) - 1) > 0.02;
}

// Work lowers a clock only by way of the power cap, so it explains nothing in a GPU that draws less than its peers.
double clock_allowance(const Profile& gpu, const PeerSample& peers, double doubt) {
  constexpr std::int64_t kNotTheWork = clock_reason::kHardwareSlowdown | clock_reason::kSoftwareThermal |
                                       clock_reason::kHardwareThermal | clock_reason::kPowerBrake;
  const std::int64_t reasons = gpu.typical.clock_reasons.value_or(0);
  if ((reasons & kNotTheWork) != 0) return 0;
  // Utilisation is an average over the last moment, and can outlive the work.
  if (gpu.is_brief() && (reasons & clock_reason::kIdle) != 0) return kAll;
  const double power = ratio(&PeerSample::power_w, gpu.typical, peers).value_or(1);
  const Flag is_capped = is_at_power_cap(gpu.typical);
  if (power < 0.92 || is_capped == false) return 0;
  // Utilisation does not show how heavy the kernels are. Without activity, power and memory are the only signs of it.
  if (power > 1.1 && (is_capped || !gpu.typical.tensor_activity)) return kAll;
  const bool shows_its_work = gpu.typical.tensor_activity || gpu.typical.dram_activity;
  return shows_its_work || is_like_memory(gpu.typical, peers) ? doubt : kAll;
}

double heat_allowance(const Profile& gpu, const PeerSample& peers, double doubt) {
  return gpu.typical.power_w || is_like_load(gpu.typical, peers) ? doubt : kAll;
}

double nvlink_allowance(const Profile& gpu, const PeerSample& peers, LinkStanding standing) {
  return link_allowance(&PeerSample::nvlink_bytes_per_s, gpu, peers, standing);
}

// Beside NVLink, PCIe carries only what some ranks load or send to other nodes.
double pcie_allowance(const Profile& gpu, const PeerSample& peers, LinkStanding standing) {
  if (peers.nvlink_bytes_per_s >= kLeastTraffic || !standing.is_only_one_low || !gpu.job) return kAll;
  return link_allowance(&PeerSample::pcie_bytes_per_s, gpu, peers, standing);
}

}  // namespace gpuward::peers
