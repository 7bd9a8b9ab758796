#include "usage/peers/window.h"

#include <algorithm>

namespace gpuward {
namespace {

// At this gap the whole span fits, so nothing more is thinned.
constexpr double kLongestGapSeconds = 10;
static_assert(PeerWindow::kSpanSeconds / kLongestGapSeconds < PeerWindow::kMostSamples);

void forget_old(std::vector<PeerGpu>& gpus, double now) {
  for (PeerGpu& gpu : gpus)
    std::erase_if(gpu.stints[0].samples,
                  [&](const PeerSample& sample) { return sample.at < now - PeerWindow::kSpanSeconds; });
  std::erase_if(gpus, [](const PeerGpu& gpu) { return gpu.stints[0].samples.empty(); });
}

}  // namespace

void PeerWindow::add(const std::vector<Gpu>& fresh_gpus, const std::map<std::string, std::string>& job_by_gpu_uuid,
                     double now) {
  if (!is_due(now)) return;
  added_at_ = now;
  forget_old(gpus_, now);
  for (const Gpu& gpu : fresh_gpus) {
    if (!gpu.answered() || !gpu.uuid) continue;
    auto known = std::ranges::find(gpus_, gpu.uuid, &PeerGpu::uuid);
    if (known == gpus_.end()) known = gpus_.insert(known, PeerGpu{.stints = {Stint{}}});
    Stint stint = std::move(known->stints[0]);
    const auto held = job_by_gpu_uuid.find(*gpu.uuid);
    const Text job = held == job_by_gpu_uuid.end() ? Text() : held->second;
    if (stint.job != job) stint = {.job = job};
    if (stint.samples.size() == kMostSamples) {
      drop_every_other(stint.samples);
      gap_ = std::clamp((now - *stint.samples[0].at) / static_cast<double>(stint.samples.size()), gap_,
                        kLongestGapSeconds);
    }
    stint.samples.push_back(sample_of(gpu, now));
    *known = peer_of(gpu);
    known->stints.push_back(std::move(stint));
  }
}

std::vector<PeerGpu> PeerWindow::recent(double now) const {
  std::vector<PeerGpu> gpus = gpus_;
  forget_old(gpus, now);
  std::ranges::stable_sort(gpus, {}, &PeerGpu::index);
  return gpus;
}

}  // namespace gpuward
