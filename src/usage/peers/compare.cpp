#include "usage/peers/compare.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/lists.h"
#include "base/statistics.h"
#include "base/text.h"
#include "usage/peers/groups.h"
#include "usage/peers/incidents.h"

namespace gpuward::peers {
namespace {

// "3 GPUs (gpu01 GPU 0, gpu02 GPU 4, gpu02 GPU 5)"
std::string listed(const Members& members) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (const Profile* member : std::span(members).first(std::min(members.size(), kMostNamed)))
    names.push_back(fmt::format("{} {}", member->gpu->node, member->gpu->identity().label()));
  if (members.size() > kMostNamed) names.emplace_back("...");
  return fmt::format("{} ({})", counted(std::ssize(members), "GPU"), join(names, ", "));
}

std::size_t usual_samples(const Members& members) {
  std::vector<std::size_t> counts;
  for (const Profile* member : members) counts.push_back(member->samples);
  return median(std::move(counts)).value_or(0);
}

// Says which of some GPUs something could not be done for.
class Gaps {
 public:
  explicit Gaps(std::vector<Unchecked>& unchecked) : unchecked_(unchecked) {}

  void note(const Members& members, const auto& applies, std::string_view what, std::string_view why) {
    Members found;
    std::ranges::copy_if(members, std::back_inserter(found), [&](const Profile* member) { return applies(*member); });
    if (!found.empty()) unchecked_.push_back({std::string(what), fmt::format("{}: {}", listed(found), why)});
  }

  void leave_out(Members& members, const auto& applies, std::string_view what, std::string_view why) {
    note(members, applies, what, why);
    std::erase_if(members, [&](const Profile* member) { return applies(*member); });
  }

 private:
  std::vector<Unchecked>& unchecked_;
};

void keep_comparable(Members& members, const PeerOptions& options, Gaps& gaps) {
  gaps.leave_out(
      members, [](const Profile& gpu) { return gpu.gpu->is_divided; }, "MIG",
      "divided into instances, whose load is not the whole GPU's");
  gaps.leave_out(
      members, [](const Profile& gpu) { return gpu.samples + gpu.idle_samples == 0; }, "load",
      "no utilisation was read, so like load cannot be told");
  gaps.leave_out(
      members, [](const Profile& gpu) { return gpu.samples == 0; }, "idle", "only GPUs under load are compared");
  // A few busy moments among many samples are a transient, and not a first look.
  const bool wants_more = options.more_samples_come || usual_samples(members) >= kParts;
  gaps.leave_out(
      members, [&](const Profile& gpu) { return gpu.is_brief() && (wants_more || gpu.idle_samples > 0); }, "samples",
      fmt::format("too few samples under load; it takes {}", kParts));
}

void note_what_was_not_compared(Members members, const Comparisons& comparisons, Gaps& gaps) {
  const auto lacks = [](const Profile& gpu, const Gauge* gauge) { return !(gpu.typical.*gauge->measure); };
  gaps.leave_out(
      members,
      [&](const Profile& gpu) {
        return std::ranges::all_of(kGauges, [&](const Gauge* gauge) { return lacks(gpu, gauge); });
      },
      "readings", "no clock, power, temperature or link traffic was read");
  gaps.leave_out(
      members, [&](const Profile& gpu) { return comparisons.made[gpu.position].empty(); }, "peers",
      fmt::format("too few peers; it takes {} others of the same model in the same job, or under like load "
                  "where no job is known",
                  kFewestPeers));
  for (const Gauge* gauge : {&kSmClock, &kPower, &kTemperature, &kNvLink}) {
    gaps.note(
        members, [&](const Profile& gpu) { return lacks(gpu, gauge); }, gauge->name, "no reading");
    gaps.note(
        members, [&](const Profile& gpu) { return !lacks(gpu, gauge) && !comparisons.was_made(gpu, *gauge); },
        gauge->name, "too few peers under the same load");
  }
  gaps.note(
      members, [](const Profile& gpu) { return !gpu.gpu->model; }, "model",
      "none is named, so they are taken to be of one");
  gaps.note(
      members, [](const Profile& gpu) { return gpu.is_brief(); }, "persistence",
      fmt::format("too few samples to tell a lasting difference from a passing one, which takes {}; only clear "
                  "outliers are named",
                  kParts));
}

void note_what_was_not_named(const Members& members, const Comparisons& comparisons, Gaps& gaps) {
  gaps.note(
      members,
      [&](const Profile& gpu) {
        return comparisons.excused.contains({&gpu, &kSmClock});
      },
      kSmClock.name, "clearly lower than the peers', but other work may be the cause, by way of the power cap");
  for (const Gauge* gauge : kGauges) {
    gaps.note(
        members,
        [&](const Profile& gpu) {
          return comparisons.recent.contains({&gpu, gauge});
        },
        gauge->name,
        "worse than the peers' at the end of the series, but not yet for long enough to be named; look again");
  }
}

// GPUs whose job keeps them from the only peers that could show a slow node, or from any peers.
void note_confined_jobs(const std::vector<Members>& groups, Gaps& gaps) {
  std::map<std::string, Members> by_model;
  for (const Members& group : groups) append(by_model[model_key(group[0]->gpu->model)], Members(group));
  std::map<std::string, std::size_t> nodes_with;
  for (const auto& [model, members] : by_model) nodes_with[model] = group_by_node(members).size();
  Members confined;
  for (const Members& group : groups) {
    const std::string model = model_key(group[0]->gpu->model);
    if (!group[0]->job || by_model[model].size() <= kFewestPeers) continue;
    if (group.size() <= kFewestPeers || (nodes_with[model] > 1 && group_by_node(group).size() == 1))
      append(confined, Members(group));
  }
  gaps.note(
      confined, [](const Profile&) { return true; }, "other jobs",
      "each in a job of one node or few GPUs; --across-jobs compares them with the GPUs of other jobs");
}

PeerGroup summary_of(const Members& group) {
  return {.model = group[0]->gpu->model,
          .job = group[0]->job,
          .gpus = group.size(),
          .nodes = group_by_node(group).size(),
          .samples = usual_samples(group),
          .typical = typical_of(group)};
}

PeerStanding standing_of(const Profile& profile, bool was_compared) {
  const PeerGpu& gpu = *profile.gpu;
  return {.gpu = {gpu.node, gpu.source, gpu.index, gpu.uuid, gpu.pci, gpu.model, gpu.is_divided},
          .job = profile.job,
          .verdict = was_compared ? Verdict::healthy : Verdict::unknown,
          .samples = profile.samples,
          .typical = profile.typical};
}

PeerReport compare(const std::vector<PeerGpu>& gpus, const PeerOptions& options) {
  std::vector<Profile> profiles;
  profiles.reserve(gpus.size());
  Members members;
  std::set<std::string_view> nodes;
  for (const PeerGpu& gpu : gpus) {
    members.push_back(&profiles.emplace_back(profile_of(gpu, profiles.size())));
    if (options.across_jobs) profiles.back().job.reset();
    nodes.insert(gpu.node);
  }

  PeerReport report{.nodes = nodes.size()};
  Gaps gaps(report.unchecked);
  keep_comparable(members, options, gaps);
  Comparisons comparisons;
  comparisons.made.resize(gpus.size());
  const auto was_compared = [&](const Profile* gpu) { return !comparisons.made[gpu->position].empty(); };
  const std::vector<Members> groups = group_by_job(members);
  for (const Members& group : groups) {
    compare_within(group, comparisons);
    for (const Members& at_work : group_by_work(group)) {
      if (std::ranges::any_of(at_work, was_compared)) report.groups.push_back(summary_of(at_work));
    }
  }
  std::ranges::stable_sort(report.groups, std::greater(), &PeerGroup::gpus);

  for (const Profile& profile : profiles) report.gpus.push_back(standing_of(profile, was_compared(&profile)));
  add_findings(comparisons.differences, report);
  std::erase_if(members, [&](const Profile* gpu) { return report.gpus[gpu->position].verdict == Verdict::warn; });
  note_what_was_not_named(members, comparisons, gaps);
  note_what_was_not_compared(std::move(members), comparisons, gaps);
  note_confined_jobs(groups, gaps);
  return report;
}

}  // namespace
}  // namespace gpuward::peers

namespace gpuward {

PeerReport compare_peers(const std::vector<PeerGpu>& gpus, const PeerOptions& options) {
  return peers::compare(gpus, options);
}

}  // namespace gpuward
