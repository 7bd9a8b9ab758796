#include "fleet/fleet_peers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kMostGroups = 200;
constexpr std::size_t kMostOutliers = 1000;
constexpr std::size_t kMostUnchecked = 50;

// Most notes read "3 GPUs (gpu01 GPU 0, ...): why". Those with the same reason are added up.
void add_note(const Unchecked& note, std::vector<Unchecked>& notes) {
  const auto reason = after(note.why, "): ");
  const auto same = std::ranges::find_if(notes, [&](const Unchecked& other) {
    return reason && other.what == note.what && after(other.why, "): ") == reason;
  });
  if (same == notes.end()) {
    if (notes.size() < kMostUnchecked) notes.push_back(note);
    return;
  }
  std::string_view added = note.why;
  std::string_view known = same->why;
  const std::int64_t gpus = take_unsigned(added).value_or(0) + take_unsigned(known).value_or(0);
  std::string_view examples = after(known, "(").value_or("");
  examples = examples.substr(0, std::min(examples.find(", ..."), examples.find("): ")));
  same->why = fmt::format("{} ({}, ...): {}", counted(gpus, "GPU"), examples, *reason);
}

PeerOutlier outlier_of(const PeerFinding& found) {
  PeerOutlier outlier{.node = found.node,
                      .finding = found.finding,
                      .job = found.job,
                      .measure = std::string(found.gauge->key),
                      .value = found.value,
                      .peers_value = found.peers_value,
                      .peers = static_cast<std::int64_t>(found.peers),
                      .samples = static_cast<std::int64_t>(found.samples)};
  for (const Gpu& gpu : found.gpus)
    outlier.gpus.push_back(
        {.index = gpu.index, .uuid = gpu.uuid, .pci = gpu.pci, .name = gpu.name, .verdict = Verdict::warn});
  return outlier;
}

// Nothing for a measure that only a later version knows, or for positions that refer to no GPU.
std::optional<PeerFinding> finding_of(const PeerOutlier& outlier) {
  const auto* gauge = std::ranges::find(peers::kGauges, outlier.measure, &peers::Gauge::key);
  const auto is_beyond = [&](GpuRef ref) { return ref >= outlier.gpus.size(); };
  const Finding& finding = outlier.finding;
  if (gauge == peers::kGauges.end() || (finding.gpu && is_beyond(*finding.gpu)) ||
      std::ranges::any_of(finding.also_affects, is_beyond))
    return std::nullopt;
  PeerFinding found{.finding = finding,
                    .node = outlier.node,
                    .job = outlier.job,
                    .gauge = *gauge,
                    .value = outlier.value,
                    .peers_value = outlier.peers_value,
                    .peers = static_cast<std::size_t>(outlier.peers),
                    .samples = static_cast<std::size_t>(outlier.samples)};
  for (const GpuProfile& gpu : outlier.gpus)
    found.gpus.push_back({.index = gpu.index, .uuid = gpu.uuid, .pci = gpu.pci, .name = gpu.name});
  return found;
}

}  // namespace

void add_report(const PeerReport& report, FleetPeers& peers) {
  peers.compared_gpus +=
      std::ssize(report.gpus) - std::ranges::count(report.gpus, Verdict::unknown, &PeerStanding::verdict);
  for (const PeerGroup& group : report.groups) {
    peers.groups.push_back({group.model, group.job, static_cast<std::int64_t>(group.gpus),
                            static_cast<std::int64_t>(group.nodes), static_cast<std::int64_t>(group.samples),
                            group.typical});
  }
  std::ranges::stable_sort(peers.groups, std::greater(), &ComparedGroup::gpus);
  peers.groups.resize(std::min(peers.groups.size(), kMostGroups));

  for (const PeerFinding& found : report.findings) peers.outliers.push_back(outlier_of(found));
  // Slow GPUs first, as in one report.
  std::ranges::stable_sort(peers.outliers, {}, [](const PeerOutlier& each) {
    return std::ranges::find(peers::kGauges, each.measure, &peers::Gauge::key);
  });
  if (peers.outliers.size() > kMostOutliers) {
    peers.outliers.resize(kMostOutliers);
    const Unchecked cut{"outliers", fmt::format("only the first {} are listed", kMostOutliers)};
    if (!holds(peers.unchecked, cut)) peers.unchecked.push_back(cut);
  }
  for (const Unchecked& note : report.unchecked) {
    // That one offers an option which the hub does not have.
    if (note.what != "other jobs") add_note(note, peers.unchecked);
  }
}

PeerReport report_of(const FleetPeers& peers) {
  PeerReport report{.counts = PeerReport::Counts{peers.gpus, peers.compared_gpus},
                    .nodes = static_cast<std::size_t>(peers.nodes),
                    .unchecked = peers.unchecked};
  for (const ComparedGroup& group : peers.groups) {
    report.groups.push_back({group.model, group.job, static_cast<std::size_t>(group.gpus),
                             static_cast<std::size_t>(group.nodes), static_cast<std::size_t>(group.samples),
                             group.typical});
  }
  for (const PeerOutlier& outlier : peers.outliers) {
    if (auto found = finding_of(outlier)) {
      report.findings.push_back(std::move(*found));
    } else {
      report.unreadable.push_back({outlier.node, outlier.finding.summary});
    }
  }
  return report;
}

}  // namespace gpuward::fleet
