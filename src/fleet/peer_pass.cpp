#include "fleet/peer_pass.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "fleet/fleet_peers.h"
#include "usage/peers/compare.h"
#include "usage/peers/window.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kNodesPlannedInStep = 1000;
constexpr std::size_t kGpusGatheredInStep = 512;

// A large fleet's traces are thin, so the window reaches back as far as it takes to hold this many.
constexpr std::size_t kWantedSamples = 15;
constexpr std::size_t kMostSamples = 24;

std::vector<PeerSample> recent_samples(const LiveNode& node, std::size_t gpu, double now) {
  const std::vector<double>& times = node.trace.times();
  const auto first_from = [&](double time) {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  };
  const std::size_t in_window =
      std::min(first_from(now - PeerWindow::kSpanSeconds), times.size() - std::min(times.size(), kWantedSamples));
  const std::size_t first = std::max(in_window, first_from(node.job_since[gpu]));
  const std::size_t known = times.size() - first;
  const std::size_t taken = std::min(known, kMostSamples);
  std::vector<PeerSample> samples;
  samples.reserve(taken);
  for (std::size_t i = 1; i <= taken; ++i) samples.push_back(node.trace.sample(first + i * known / taken - 1, gpu));
  return samples;
}

bool has_readings(const LiveNode& node) {
  const std::size_t gpus = node.profile().gpus.size();
  return gpus > 0 && node.pulse.size() == gpus && node.job_since.size() == gpus;
}

// A program that was started by hand has a process for each GPU, and they are one another's peers.
Text job_of(const GpuPulse& gpu) {
  return gpu.is_process == true ? Text() : gpu.job;
}

PeerGpu peer_at(const LiveNode& node, std::size_t position, double now) {
  const GpuProfile& gpu = node.profile().gpus[position];
  PeerGpu peer{node.member.name, "hub", gpu.index, gpu.uuid, gpu.pci, gpu.name, gpu.is_divided};
  peer.stints.push_back({job_of(node.pulse[position]), recent_samples(node, position, now)});
  return peer;
}

std::uint64_t hash_of(const std::string& node, const Text& uuid) {
  return stable_hash(node + '/' + uuid.value_or(""));
}

}  // namespace

std::optional<std::vector<PeerGpu>> PeerGatherer::step(const LiveFleet& fleet, double now) {
  if (!is_planned_) {
    plan_some(fleet, now);
    return std::nullopt;
  }
  if (next_ == batch_end_) {
    batch_end_ = end_of_next_batch();
    batch_.reserve(std::min(gpus_, kMostGpusInBatch + kMostReportedGpus));
  }
  for (std::size_t gathered = 0; next_ < batch_end_ && gathered < kGpusGatheredInStep; ++next_) {
    const Seat& seat = seats_[next_];
    gathered += seat.gpus;
    const LiveNode* node = fleet.node(nodes_[seat.node]);
    const std::size_t end = seat.first_gpu + seat.gpus;
    if (node == nullptr || !has_readings(*node) || end > node->pulse.size()) continue;
    for (std::size_t gpu = seat.first_gpu; gpu < end; ++gpu) batch_.push_back(peer_at(*node, gpu, now));
  }
  if (next_ < batch_end_) return std::nullopt;
  return std::exchange(batch_, {});
}

void PeerGatherer::plan_some(const LiveFleet& fleet, double now) {
  auto next = planned_to_.empty() ? fleet.nodes().begin() : fleet.nodes().upper_bound(planned_to_);
  if (next == fleet.nodes().end()) {
    std::ranges::sort(seats_);
    is_planned_ = true;
  }
  for (std::size_t count = 0; next != fleet.nodes().end() && count < kNodesPlannedInStep; ++next, ++count) {
    const LiveNode& node = next->second;
    planned_to_ = next->first;
    if (node.member.standing == Standing::joined && has_readings(node) && !fleet.is_silent(node, now)) add_seats(node);
  }
}

void PeerGatherer::add_seats(const LiveNode& node) {
  const auto cluster =
      clusters_.try_emplace(node.profile().cluster, static_cast<std::uint32_t>(clusters_.size())).first->second;
  for (std::size_t gpu = 0; gpu < node.pulse.size(); ++gpu) {
    // Where no job is known, a GPU's peers are among all of its model.
    const Text job = job_of(node.pulse[gpu]);
    const auto hash = static_cast<std::uint32_t>(stable_hash(job ? *job : node.profile().gpus[gpu].name.value_or("")));
    if (gpu == 0 || seats_.back().job != hash)
      seats_.push_back({cluster, hash, static_cast<std::uint32_t>(nodes_.size()), static_cast<std::uint16_t>(gpu)});
    ++seats_.back().gpus;
  }
  nodes_.push_back(node.member.name);
  gpus_ += node.pulse.size();
}

std::size_t PeerGatherer::end_of_next_batch() const {
  std::size_t end = next_;
  std::size_t gpus = 0;
  while (end < seats_.size() && seats_[end].cluster == seats_[next_].cluster) {
    std::size_t job_end = end;
    std::size_t in_job = 0;
    for (; job_end < seats_.size() && seats_[job_end].job == seats_[end].job &&
           seats_[job_end].cluster == seats_[end].cluster;
         ++job_end)
      in_job += seats_[job_end].gpus;
    if (gpus + in_job <= kMostGpusInBatch) {
      gpus += in_job;
      end = job_end;
      continue;
    }
    if (gpus > 0) break;
    const std::size_t piece = in_job / ((in_job + kMostGpusInBatch - 1) / kMostGpusInBatch);
    while (gpus < piece) gpus += seats_[end++].gpus;
    break;
  }
  return end;
}

void PeerOutcome::compare(const std::vector<PeerGpu>& batch) {
  const PeerReport report = compare_peers(batch, {.more_samples_come = true});
  add_report(report, peers);
  const auto known = std::ssize(alike_);
  for (const PeerStanding& standing : report.gpus) {
    if (standing.verdict == Verdict::healthy) alike_.push_back(hash_of(standing.gpu.node, standing.gpu.uuid));
  }
  std::sort(alike_.begin() + known, alike_.end());
  std::inplace_merge(alike_.begin(), alike_.begin() + known, alike_.end());
}

bool PeerOutcome::is_alike(const std::string& node, const Text& uuid) const {
  return std::ranges::binary_search(alike_, hash_of(node, uuid));
}

}  // namespace gpuward::fleet
