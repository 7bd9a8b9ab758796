#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "model/peers.h"

namespace gpuward::peers {

// A measure on which GPUs are compared.
struct Gauge {
  enum class Worse { lower_ratio, higher_ratio, higher };

  std::string_view finding;
  std::string_view key;  // in JSON
  std::string_view name;
  std::string_view unit;
  double per_unit;
  PeerMeasure measure;
  Worse worse;
  double floor;        // the least difference in badness that is named, however alike the peers are
  double brief_floor;  // the same where there are too few samples to show that it lasts

  // Greater is worse. For ratios it is a logarithm, so that a difference of 0.1 is about 10%.
  [[nodiscard]] double badness_of(const PeerSample& sample) const {
    const double value = *(sample.*measure);
    if (worse == Worse::higher) return value;
    return (worse == Worse::higher_ratio ? 1 : -1) * std::log(std::max(value, 1.0));
  }

  [[nodiscard]] float reading_of(double badness) const {
    return static_cast<float>(worse == Worse::higher ? badness
                                                     : std::exp(worse == Worse::higher_ratio ? badness : -badness));
  }
};

// clang-format off
inline constexpr Gauge kSmClock{"peer-slow", "sm_clock_mhz", "SM clock", "MHz", 1, &PeerSample::sm_clock_mhz, Gauge::Worse::lower_ratio, 0.06, 0.08};
inline constexpr Gauge kMemoryClock{"peer-slow", "memory_clock_mhz", "memory clock", "MHz", 1, &PeerSample::memory_clock_mhz, Gauge::Worse::lower_ratio, 0.06, 0.08};
inline constexpr Gauge kPower{"peer-power", "power_w", "power", "W", 1, &PeerSample::power_w, Gauge::Worse::higher_ratio, 0.095, 0.115};
inline constexpr Gauge kTemperature{"peer-hot", "temperature_c", "temperature", "C", 1, &PeerSample::temperature_c, Gauge::Worse::higher, 15, 15};
inline constexpr Gauge kNvLink{"peer-link", "nvlink_bytes_per_s", "NVLink", "GB/s", 1e9, &PeerSample::nvlink_bytes_per_s, Gauge::Worse::lower_ratio, 0.35, 1};
inline constexpr Gauge kPcie{"peer-link", "pcie_bytes_per_s", "PCIe", "GB/s", 1e9, &PeerSample::pcie_bytes_per_s, Gauge::Worse::lower_ratio, 0.35, 1};
// clang-format on

inline constexpr std::array kGauges{&kSmClock, &kMemoryClock, &kPower, &kTemperature, &kNvLink, &kPcie};

}  // namespace gpuward::peers
