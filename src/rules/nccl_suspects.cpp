#include "rules/nccl_suspects.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "rules/nccl_bandwidth.h"

namespace gpuward {
namespace {

// Errors that come from how the run was started, or from a GPU that was in use.
constexpr auto kFalseStarts =
    std::to_array<std::string_view>({"out of memory", "invalid usage", "invalid argument", "invalid device",
                                     "no CUDA-capable device", "busy or unavailable", "driver version is insufficient",
                                     "no kernel image", "unsupported toolchain", "not supported", "not permitted"});

// Larger runs take in too much of the fleet to point anywhere.
constexpr std::int64_t kMostHosts = 64;

using Hosts = std::set<std::string>;

// For each set of hosts that ran badly together, the copies of its runs.
using BadGroups = std::map<Hosts, std::vector<NcclRun*>>;

// Takes the hosts that most groups share, sets their groups aside, and goes on with the rest.
void narrow_down(BadGroups& groups) {
  while (true) {
    std::map<std::string, std::size_t> shares;
    std::size_t most = 0;
    for (const auto& [hosts, runs] : groups) {
      for (const std::string& host : hosts) most = std::max(most, ++shares[host]);
    }
    if (most < 2) return;
    for (auto group = groups.begin(); group != groups.end();) {
      std::vector<std::string> suspects;
      std::ranges::copy_if(group->first, std::back_inserter(suspects),
                           [&](const std::string& host) { return shares[host] == most; });
      for (NcclRun* run : group->second) run->suspects = suspects;
      group = suspects.empty() ? std::next(group) : groups.erase(group);
    }
  }
}

}  // namespace

NcclTrouble trouble_of(const NcclRun& run, const Policy& policy) {
  if (run.wrong > 0) return NcclTrouble::wrong;
  if (run.failure) {
    const std::string& text = run.failure->text;
    const bool never_began =
        std::ranges::any_of(kFalseStarts, [&](std::string_view words) { return contains(text, words); });
    return never_began ? NcclTrouble::could_not_start : NcclTrouble::failed;
  }
  if (run.completion != Completion::complete) return NcclTrouble::cut_off;
  return compare_bandwidth(run, policy).outcome == BandwidthComparison::Outcome::low ? NcclTrouble::slow
                                                                                     : NcclTrouble::none;
}

void name_nccl_suspects(std::span<Snapshot> parts, const std::function<Policy(const Snapshot&)>& policy_for) {
  // Each kind of trouble is traced apart, so that a slow host does not take the blame for wrong results.
  std::map<NcclTrouble, BadGroups> groups;
  for (Snapshot& part : parts) {
    if (part.tools.nccl.empty()) continue;
    const Policy policy = policy_for(part);
    for (NcclRun& run : part.tools.nccl) {
      const NcclTrouble trouble = trouble_of(run, policy);
      if (trouble < NcclTrouble::slow || !run.suspects.empty() || run.host_count > kMostHosts) continue;
      groups[trouble][Hosts(run.hosts.begin(), run.hosts.end())].push_back(&run);
    }
  }
  for (auto& [trouble, bad] : groups) narrow_down(bad);
}

}  // namespace gpuward
