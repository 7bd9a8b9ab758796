#include "fleet/trace.h"

#include <algorithm>
#include <cmath>

namespace gpuward::fleet {
namespace {

constexpr std::uint16_t kAbsent = 0xffff;

// What one step of each of kPeerMeasures is worth. For the links it is a step of the square root, as their rates span
// too many powers of ten.
constexpr std::array<float, kPeerMeasures.size()> kSteps{1e-4F, 1e-4F, 1e-4F, 1e-4F, 16, 1,
                                                         1,     0.1F,  0.1F,  0.1F,  50, 50};

constexpr bool is_rate(std::size_t measure) {
  return kPeerMeasures.at(measure) == &PeerSample::nvlink_bytes_per_s ||
         kPeerMeasures.at(measure) == &PeerSample::pcie_bytes_per_s;
}

std::uint16_t pack(const PeerSample& sample, std::size_t measure) {
  const Reading& reading = sample.*kPeerMeasures[measure];
  if (!(reading >= 0)) return kAbsent;
  const float steps = (is_rate(measure) ? std::sqrt(*reading) : *reading) / kSteps[measure];
  return static_cast<std::uint16_t>(std::lround(std::min(steps, float{kAbsent - 1})));
}

Reading unpack(std::uint16_t steps, std::size_t measure) {
  if (steps == kAbsent) return std::nullopt;
  // Dividing gives the nearest float to 0.9, where multiplying gives its neighbour.
  const float step = kSteps[measure];
  const float value = step < 1 ? static_cast<float>(steps) / std::round(1 / step) : static_cast<float>(steps) * step;
  return is_rate(measure) ? value * value : value;
}

}  // namespace

std::size_t Trace::capacity_for(std::size_t gpus_in_fleet) {
  constexpr std::size_t kBudget = 64 << 20;
  constexpr std::size_t kFewest = 16;
  constexpr std::size_t kMost = 360;
  return std::clamp(kBudget / (sizeof(Packed) * std::max<std::size_t>(gpus_in_fleet, 1)), kFewest, kMost);
}

void Trace::add(double at, std::span<const GpuPulse> gpus, std::size_t capacity) {
  // A clock that has been set back would keep every new sample out.
  if (gpus.size() != gpus_ || (!times_.empty() && at < times_.back() - kSpanSeconds / 10)) *this = {};
  if (!times_.empty() && at - times_.back() <= gap_) return;
  gpus_ = gpus.size();
  make_room(at, capacity);
  times_.push_back(at);
  for (const GpuPulse& gpu : gpus) {
    Packed& packed = samples_.emplace_back();
    for (std::size_t measure = 0; measure < kPeerMeasures.size(); ++measure)
      packed[measure] = pack(gpu.readings, measure);
    const Number reasons = gpu.readings.clock_reasons;
    packed.back() = reasons ? static_cast<std::uint16_t>(*reasons & 0x7fff) : kAbsent;
  }
}

void Trace::make_room(double now, std::size_t capacity) {
  const auto keep = [&](const auto& is_kept) {
    std::size_t kept = 0;
    for (std::size_t position = 0; position < times_.size(); ++position) {
      if (!is_kept(position)) continue;
      if (kept != position) std::copy_n(samples_.data() + position * gpus_, gpus_, samples_.data() + kept * gpus_);
      times_[kept++] = times_[position];
    }
    times_.resize(kept);
    samples_.resize(kept * gpus_);
  };
  if (!times_.empty() && times_.front() < now - kSpanSeconds)
    keep([&](std::size_t position) { return times_[position] >= now - kSpanSeconds; });
  while (times_.size() >= capacity) {
    keep([](std::size_t position) { return position % 2 == 0; });
    // A little under the spacing, so that a pulse which comes early is not passed over.
    const double spacing = 0.9 * (now - times_.front()) / static_cast<double>(times_.size());
    gap_ = std::min(spacing, kSpanSeconds / static_cast<double>(capacity - 1));
  }
  // A vector's own doubling would overshoot the budget.
  const std::size_t wanted = std::min(capacity, std::max<std::size_t>(2 * times_.size(), 8)) * gpus_;
  if (samples_.capacity() > capacity * gpus_) samples_.shrink_to_fit();
  if (samples_.size() == samples_.capacity()) samples_.reserve(wanted);
}

PeerSample Trace::sample(std::size_t position, std::size_t gpu) const {
  const Packed& packed = samples_.at(position * gpus_ + gpu);
  PeerSample sample{.at = times_.at(position)};
  for (std::size_t measure = 0; measure < kPeerMeasures.size(); ++measure)
    sample.*kPeerMeasures[measure] = unpack(packed[measure], measure);
  if (packed.back() != kAbsent) sample.clock_reasons = packed.back();
  return sample;
}

}  // namespace gpuward::fleet
