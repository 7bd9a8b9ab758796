#include "usage/peers/profile.h"

#include <algorithm>
#include <numeric>

namespace gpuward::peers {
namespace {

// Below this, clocks and power follow the pauses more than the work.
constexpr float kLeastLoad = 0.3F;

Reading load_of(const PeerSample& sample) {
  return sample.utilization ? sample.utilization : sample.sm_activity;
}

bool is_under_load(const PeerSample& sample) {
  return load_of(sample) >= kLeastLoad;
}

// The mean of the middle third. A median would jump between the two levels of a job that alternates.
float midmean_of(std::span<float> values) {
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 3;
  const auto middle = values.subspan(cut, values.size() - 2 * cut);
  return static_cast<float>(std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size()));
}

Number usual_reasons(const std::vector<const PeerSample*>& samples) {
  if (std::ranges::none_of(samples, [](const PeerSample* sample) { return sample->clock_reasons.has_value(); }))
    return std::nullopt;
  std::int64_t usual = 0;
  for (std::int64_t bit = 1; bit <= clock_reason::kPowerBrake; bit *= 2) {
    const auto has_it = [bit](const PeerSample* sample) { return (sample->clock_reasons.value_or(0) & bit) != 0; };
    if (2 * std::ranges::count_if(samples, has_it) > std::ssize(samples)) usual |= bit;
  }
  return usual;
}

void summarise(const std::vector<const PeerSample*>& samples, Profile& profile) {
  std::vector<float> values;
  values.reserve(samples.size());
  for (const PeerMeasure measure : kPeerMeasures) {
    values.clear();
    for (const PeerSample* sample : samples) {
      if (sample->*measure) values.push_back(*(sample->*measure));
    }
    // A reading that few of the samples have would pass for one that lasted.
    if (values.size() < std::min(kParts, samples.size() / 2 + 1)) continue;
    for (std::size_t part = 0; part < kParts; ++part) {
      const std::size_t from = part * values.size() / kParts;
      const std::size_t to = std::max(from + 1, (part + 1) * values.size() / kParts);
      profile.parts.at(part).*measure = middle_of(std::span(values).subspan(from, to - from));
    }
    profile.typical.*measure = midmean_of(values);
  }
  profile.typical.clock_reasons = usual_reasons(samples);
  if (samples.front()->at && samples.back()->at > samples.front()->at)
    profile.span_s = *samples.back()->at - *samples.front()->at;
}

}  // namespace

float middle_of(std::span<float> values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

Profile profile_of(const PeerGpu& gpu, std::size_t position) {
  Profile profile{.gpu = &gpu, .position = position};
  std::vector<const PeerSample*> busiest;
  for (const Stint& stint : gpu.stints) {
    std::vector<const PeerSample*> busy;
    for (const PeerSample& sample : stint.samples) {
      if (is_under_load(sample)) {
        busy.push_back(&sample);
      } else if (load_of(sample)) {
        ++profile.idle_samples;
      }
    }
    if (busy.size() < busiest.size()) continue;
    busiest = std::move(busy);
    profile.job = stint.job;
  }
  profile.samples = busiest.size();
  if (!busiest.empty()) summarise(busiest, profile);
  return profile;
}

PeerSample typical_of(const Members& members) {
  PeerSample typical;
  std::vector<float> values;
  values.reserve(members.size());
  for (const PeerMeasure measure : kPeerMeasures) {
    values.clear();
    for (const Profile* member : members) {
      if (member->typical.*measure) values.push_back(*(member->typical.*measure));
    }
    if (!values.empty()) typical.*measure = middle_of(values);
  }
  return typical;
}

}  // namespace gpuward::peers
