#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "slurm/why/job_id.h"
#include "slurm/why/probes.h"

namespace gpuward::why_job {
namespace {

constexpr std::size_t kMostShown = 8;
constexpr std::size_t kMostFollowed = 50;

constexpr auto kConditions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"after", "to start"},
    {"afterany", "to end"},
    {"afterok", "to succeed"},
    {"afternotok", "to fail"},
    {"aftercorr", "to succeed, task for task"},
    {"afterburstbuffer", "to end and empty its burst buffer"},
    {"expand", "to run"},
});

std::string condition_text(const Dependency& dependency) {
  if (dependency.job.empty()) return "its owner's earlier jobs of the same name to end";
  const auto* known = std::ranges::find_if(kConditions, [&](const auto& c) { return c.first == dependency.type; });
  return fmt::format("job {} {}{}", dependency.job, known == kConditions.end() ? dependency.type : known->second,
                     dependency.minutes ? " and " + counted(*dependency.minutes, "minute") + " to pass" : "");
}

// Those that have not ended come first, then those that failed.
std::vector<const Job*> awaited_by(const Cluster& cluster, const Job& job, const Dependency& dependency) {
  std::vector<const Job*> jobs;
  if (!dependency.job.empty()) jobs = find_jobs(cluster, dependency.job);
  if (dependency.job.empty()) {
    for (const Job& other : cluster.jobs) {
      const bool is_earlier = other.is_pending() && parse_integer(other.family) < parse_integer(job.family);
      if (other.name == job.name && other.user == job.user && (other.is_active() || is_earlier)) jobs.push_back(&other);
    }
  }
  std::ranges::stable_sort(jobs, {}, [&](const Job* other) {
    const bool has_ended = !other->is_pending() && !other->is_active();
    return has_ended != dependency.has_failed ? 2 : other->state == "COMPLETED" ? 1 : 0;
  });
  return jobs;
}

// Follows a chain of dependencies to a job that will not start by itself.
class Chain {
 public:
  explicit Chain(const Cluster& cluster) : cluster_(cluster) {}

  const Job* stuck_behind(const Job& job) {
    const bool any_will_do = contains(job.dependency, "?");
    const Job* stuck = nullptr;
    for (const Dependency& dependency : parse_dependencies(job.dependency)) {
      if (++followed_ > kMostFollowed) return nullptr;
      const Job* found = dependency.has_failed ? &job : nullptr;
      for (const Job* other : awaited_by(cluster_, job, dependency)) found = found != nullptr ? found : root_of(*other);
      if ((found != nullptr) != any_will_do) return found;
      if (stuck == nullptr || stuck == &job) stuck = found;
    }
    return stuck;
  }

 private:
  const Job* root_of(const Job& job) {
    if (!job.is_pending()) return nullptr;
    if (const auto [known, is_new] = roots_.emplace(&job, nullptr); !is_new) return known->second;
    return roots_[&job] = stated_obstacle(job).waiting == Waiting::futile ? &job : stuck_behind(job);
  }

  const Cluster& cluster_;
  std::map<const Job*, const Job*> roots_;
  std::size_t followed_ = 0;
};

void describe(const Inquiry& inquiry, const Dependency& dependency, Hindrance& found) {
  const auto jobs = awaited_by(inquiry.cluster, inquiry.job, dependency);
  if (jobs.empty() && dependency.job.empty())
    return inquiry.lacks("jobs", "the jobs of that name", "scontrol show job");
  if (jobs.empty()) {
    found.jobs.push_back({std::string(dependency.job), ""});
    const std::string number = shell_word(leading_number(dependency.job));
    if (dependency.has_failed)
      found.details.push_back(fmt::format("To see how job {0} ended, run: sacct -j {0}", number));
    return inquiry.lacks("jobs", fmt::format("job {}", dependency.job), "scontrol show job " + number);
  }
  for (const Job* other : std::span(jobs).first(std::min<std::size_t>(jobs.size(), 3))) {
    found.jobs.push_back({other->id, other->state});
    found.details.push_back(inquiry.progress_of(*other) + '.');
  }
}

}  // namespace

std::vector<Dependency> parse_dependencies(std::string_view text) {
  std::vector<Dependency> dependencies;
  for (const std::string_view item : split(text, contains(text, "?") ? '?' : ',')) {
    const auto parts = split(item.substr(0, item.find('(')), ':');
    const bool has_failed = item.ends_with("(failed)");
    if (item.ends_with("(fulfilled)")) continue;
    if (parts[0] == "singleton") dependencies.push_back({.type = parts[0], .has_failed = has_failed});
    for (const std::string_view id : std::span(parts).subspan(1)) {
      if (leading_number(id).empty()) continue;
      dependencies.push_back(
          {parts[0], id.substr(0, id.find('+')), parse_count(after(id, "+").value_or("")), has_failed});
    }
  }
  return dependencies;
}

void probe_dependencies(const Inquiry& inquiry, Findings& findings) {
  const Job& job = inquiry.job;
  std::vector<Dependency> dependencies = parse_dependencies(job.dependency);
  if (dependencies.empty()) {
    if (inquiry.stated == WaitCause::dependency || inquiry.stated == WaitCause::dependency_never_satisfied)
      inquiry.lacks("jobs", "the job's dependency", "scontrol show job " + inquiry.id());
    return;
  }
  const bool any_will_do = contains(job.dependency, "?");
  const std::size_t failed = std::ranges::count(dependencies, true, &Dependency::has_failed);
  const bool never = inquiry.stated == WaitCause::dependency_never_satisfied ||
                     (any_will_do ? failed == dependencies.size() : failed > 0);
  if (failed > 0) std::erase_if(dependencies, [&](const Dependency& each) { return each.has_failed != never; });

  Hindrance found{.cause = never ? WaitCause::dependency_never_satisfied : WaitCause::dependency,
                  .waiting = never ? Waiting::futile : Waiting::helps};
  std::vector<std::string> conditions;
  for (const Dependency& dependency : dependencies) {
    if (conditions.size() == kMostShown) break;
    conditions.push_back(condition_text(dependency));
    describe(inquiry, dependency, found);
  }
  if (dependencies.size() > kMostShown) conditions.push_back(fmt::format("{} more", dependencies.size() - kMostShown));
  found.summary = fmt::format("It waits for {}{}", join(conditions, any_will_do ? ", or for " : ", and for "),
                              never ? ", which can no longer happen" : "");
  found.fix = fmt::format("{}, or to let it start regardless, run: scontrol update jobid={} dependency=",
                          never ? "Cancel it and submit both again" : "Wait", inquiry.id());

  if (const Job* stuck = never ? nullptr : Chain(inquiry.cluster).stuck_behind(job)) {
    const Hindrance root = stated_obstacle(*stuck);
    found.waiting = Waiting::futile;
    found.summary += fmt::format(", but job {} will not start by itself ({})", stuck->id, stuck->reason);
    found.fix = fmt::format("See to job {} first; run: gpuward why job {}", stuck->id, shell_word(stuck->id));
    found.details.push_back(fmt::format("Job {}: {}.", stuck->id, root.summary));
  }
  findings.obstacles.push_back(std::move(found));
}

}  // namespace gpuward::why_job
