#include "usage/peers/groups.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace gpuward::peers {
namespace {

// How far from the middle of a group a reading may lie: the greater of an amount and a share.
struct Band {
  PeerMeasure measure;
  float amount;
  float share = 0;

  [[nodiscard]] float around(float middle) const { return std::max(amount, share * middle); }
};

constexpr Band kMemory{&PeerSample::memory_mib, 256, 0.1F};
constexpr std::array kLoad{kMemory, Band{&PeerSample::utilization, 0.1F}, Band{&PeerSample::sm_activity, 0.1F},
                           Band{&PeerSample::tensor_activity, 0.08F}, Band{&PeerSample::dram_activity, 0.08F}};

using Run = std::span<const Profile* const>;

// Takes the band around the median, then does the same on each side of it, where half are left at most.
void cut_into_bands(Run sorted, const Band& band, std::vector<Members>& groups) {
  if (sorted.empty()) return;
  const auto value_of = [&](const Profile* member) { return *(member->typical.*band.measure); };
  const auto around_median_of = [&](Run run) {
    const float middle = value_of(run[run.size() / 2]);
    return Run(std::ranges::lower_bound(sorted, middle - band.around(middle), {}, value_of),
               std::ranges::upper_bound(sorted, middle + band.around(middle), {}, value_of));
  };
  // The first median can lie at the edge of a cluster.
  const Run taken = around_median_of(around_median_of(sorted));
  groups.emplace_back(taken.begin(), taken.end());
  cut_into_bands({sorted.begin(), taken.begin()}, band, groups);
  cut_into_bands({taken.end(), sorted.end()}, band, groups);
}

void split(Members members, const Band& band, std::vector<Members>& groups) {
  const auto reading_of = [&](const Profile* member) { return member->typical.*band.measure; };
  std::ranges::stable_sort(members, {}, reading_of);
  const auto known =
      std::ranges::find_if(members, [&](const Profile* member) { return reading_of(member).has_value(); });
  if (known != members.begin()) groups.emplace_back(members.begin(), known);
  cut_into_bands({known, members.end()}, band, groups);
}

bool is_within(const Band& band, const PeerSample& a, const PeerSample& b) {
  const Reading ours = a.*band.measure;
  const Reading theirs = b.*band.measure;
  return !ours || !theirs || std::abs(*ours - *theirs) <= band.around(*theirs);
}

}  // namespace

// Drivers disagree about the "NVIDIA " in front, and dcgm-exporter can replace the blanks.
std::string model_key(const Text& model) {
  std::string key = to_lower(model.value_or(""));
  std::ranges::replace(key, ' ', '-');
  return key.starts_with("nvidia-") ? key.substr(key.find('-') + 1) : key;
}

std::vector<Members> group_by_job(const Members& all) {
  std::map<std::pair<std::string, Text>, Members> by_job;
  for (const Profile* member : all) by_job[{model_key(member->gpu->model), member->job}].push_back(member);
  std::vector<Members> groups;
  for (auto& [key, members] : by_job) groups.push_back(std::move(members));
  return groups;
}

std::vector<Members> group_by_work(const Members& in_job) {
  if (in_job.front()->job) return {in_job};
  std::vector<Members> groups;
  split(in_job, kMemory, groups);
  return groups;
}

std::vector<Members> group_by_load(const Members& group) {
  std::vector<Members> groups{group};
  for (const Band& band : kLoad) {
    std::vector<Members> finer;
    for (Members& members : groups) split(std::move(members), band, finer);
    groups = std::move(finer);
  }
  return groups;
}

std::vector<Members> group_by_node(const Members& group) {
  std::map<std::string_view, Members> by_node;
  for (const Profile* member : group) by_node[member->gpu->node].push_back(member);
  std::vector<Members> groups;
  for (auto& [node, members] : by_node) groups.push_back(std::move(members));
  return groups;
}

bool is_like_load(const PeerSample& a, const PeerSample& b) {
  return std::ranges::all_of(kLoad, [&](const Band& band) { return is_within(band, a, b); });
}

bool is_like_memory(const PeerSample& a, const PeerSample& b) {
  return is_within(kMemory, a, b);
}

}  // namespace gpuward::peers
