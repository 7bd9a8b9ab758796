#include "fleet/whole_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "fleet/hub_findings.h"
#include "fleet/job_identity.h"
#include "fleet/merged_record.h"
#include "fleet/slowest_gpu.h"
#include "usage/diagnosis.h"
#include "usage/figures.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kMostParts = 2000;
constexpr std::size_t kMostDevices = 4096;
constexpr std::size_t kMostEvidence = 8;

// The other ranks of a failed job wait for the lost one until their collective times out, often for ten minutes.
constexpr double kLongestDyingSeconds = 900;

std::optional<JobFault> fault_that_ended(std::span<const JobRecord> parts, Decimal ended_at, Flag failed) {
  if (!ended_at || failed == false) return std::nullopt;
  const double earliest = *ended_at - (failed ? kLongestDyingSeconds : kJobSlackSeconds);
  std::optional<JobFault> first;
  const auto rank = [](const Strike& strike) {
    return std::tuple(strike.blame != Strike::Blame::hardware, !strike.is_certain, strike.at);
  };
  for (const JobRecord& part : parts) {
    for (const Strike& strike : part.strikes) {
      // One that may have been a neighbour's cannot be all that says the job failed.
      if (strike.blame == Strike::Blame::none || strike.at < earliest || (!strike.is_certain && !failed)) continue;
      if (!first || rank(strike) < rank(first->strike)) first = JobFault{part.node.value_or(""), strike};
    }
  }
  if (!first) return std::nullopt;
  const Strike& strike = first->strike;
  first->summary = fmt::format(
      "{} on {} {} it: {}", strike.blame == Strike::Blame::hardware ? "A hardware fault" : "A fault of its own program",
      first->node, strike.is_certain ? "ended" : "may have ended", strike.summary);
  return first;
}

// One diagnosis, as any number of nodes have it.
struct Shared {
  Diagnosis diagnosis;
  std::vector<std::string> nodes;

  void add(const std::string& node, const Diagnosis& own) {
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    for (const std::string& line : own.evidence) {
      if (diagnosis.evidence.size() < kMostEvidence) diagnosis.evidence.push_back(fmt::format("{}: {}", node, line));
    }
  }
};

bool is_about_unused_gpus(const Diagnosis& diagnosis) {
  return diagnosis.id.ends_with("gpus-unused");
}

// Each node is diagnosed alone, since one that starves is lost in the mean. How many GPUs it used is a matter of the
// whole.
std::vector<Diagnosis> diagnose_parts(std::span<const JobRecord> parts, std::size_t nodes) {
  std::vector<Diagnosis> of_whole = diagnose(merge_records(parts, std::numeric_limits<std::int32_t>::max()).record);
  const auto unused = std::ranges::find_if(of_whole, is_about_unused_gpus);
  std::vector<Shared> all;
  for (const JobRecord& part : parts) {
    for (const Diagnosis& own : diagnose(part)) {
      if (own.id == "fits-mig") continue;
      const Diagnosis& told = is_about_unused_gpus(own) && unused != of_whole.end() ? *unused : own;
      auto shared = std::ranges::find(all, told.id, [](const Shared& each) { return each.diagnosis.id; });
      if (shared == all.end()) shared = all.insert(shared, Shared{{told.id, told.summary, {}, told.advice}});
      shared->add(part.node.value_or(""), own);
    }
  }
  // Faults first, and then what most nodes have.
  std::ranges::stable_sort(all, std::greater(), [](const Shared& each) {
    return std::tuple(each.diagnosis.id == "hardware-fault", each.diagnosis.id == "application-fault",
                      each.nodes.size());
  });
  std::vector<Diagnosis> diagnoses;
  for (Shared& each : all) {
    std::vector<std::string>& evidence = each.diagnosis.evidence;
    evidence.insert(evidence.begin(),
                    fmt::format("on {} of {}: {}", each.nodes.size(), counted(static_cast<std::int64_t>(nodes), "node"),
                                names_text(each.nodes)));
    diagnoses.push_back(std::move(each.diagnosis));
  }
  return diagnoses;
}

}  // namespace

FleetJob whole_job(FleetJobRow row, std::vector<JobRecord> parts) {
  std::ranges::stable_sort(parts, [](const JobRecord& a, const JobRecord& b) {
    return a.node == b.node ? a.started_at < b.started_at : NaturalOrder()(a.node.value_or(""), b.node.value_or(""));
  });
  MergedRecord merged = merge_records(parts, kMostDevices);
  FleetJob job{.row = std::move(row),
               .slowest_gpu = slowest_gpu_of(parts),
               .record = std::move(merged.record),
               .places = std::move(merged.places)};
  if (parts.empty())
    job.record = {
        .workload = job.row.job.workload, .started_at = job.row.job.started_at, .ended_at = job.row.job.ended_at};
  job.ended_by = fault_that_ended(parts, job.row.job.ended_at, job.row.has_failed);

  std::size_t nodes = 0;
  for (const JobRecord& part : parts) {
    if (job.parts.empty() || part.node != job.parts.back().node) ++nodes;
    job.parts.push_back({part.node.value_or(""), row_of(part)});
  }
  std::ranges::stable_sort(job.parts, std::greater(), [](const JobPart& part) { return part.job.wasted_s; });
  job.parts.resize(std::min(job.parts.size(), kMostParts));
  job.diagnoses = parts.size() > 1 ? diagnose_parts(parts, nodes) : diagnose(job.record);
  return job;
}

}  // namespace gpuward::fleet
