#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "slurm/why/limit_kinds.h"
#include "slurm/why/limit_levels.h"
#include "slurm/why/request.h"

namespace gpuward::why_job {
namespace {

using Measure = LimitKind::Measure;
using Rule = LimitKind::Rule;

constexpr std::size_t kMostLimits = 500;

// A limit set against the job.
struct Trial {
  const LimitLevel* level;
  const Limit* limit;
  const LimitKind* kind;
  Number asked;
  bool is_overridden = false;  // by a level before it

  [[nodiscard]] bool fails_alone() const {
    return asked && (kind->rule == Rule::least ? *asked < limit->value : *asked > limit->value);
  }
  [[nodiscard]] bool fails() const {
    const bool counts_others = kind->rule == Rule::shared || kind->rule == Rule::budget;
    return fails_alone() || (counts_others && asked > 0 && *asked + limit->used.value_or(0) > limit->value);
  }
};

std::int64_t resource_asked(const Job& job, const Request& request, std::string_view resource) {
  const std::int64_t listed = count_of(parse_tres(job.tres), resource);
  if (take(resource, "gres/"))
    return std::max(listed,
                    count_of(request.gres, resource.substr(0, resource.find(':')), after(resource, ":").value_or("")));
  if (take(resource, "license/")) return std::max(listed, count_of(parse_licences(job.licences), resource));
  return listed;
}

Number amount_asked(const Job& job, const Request& request, const LimitKind& kind, std::string_view resource) {
  if (kind.measure == Measure::jobs) return 1;
  if (kind.measure == Measure::submitted_jobs) return 0;  // it is counted already
  if (kind.measure == Measure::minutes) return job.least_minutes();
  if (job.origin.is_row) return std::nullopt;
  const std::int64_t total = resource_asked(job, request, resource);
  if (kind.measure == Measure::resource_per_node) return total / request.nodes;
  if (kind.measure == Measure::resource) return total;
  return job.least_minutes() ? Number(times(total, *job.least_minutes())) : std::nullopt;
}

std::string quantity(const Trial& trial, std::int64_t count) {
  std::string_view resource = trial.limit->resource;
  const Measure measure = trial.kind->measure;
  if (measure == Measure::minutes) return minutes_text(count);
  if (resource.empty()) return counted(count, "job");
  if (measure == Measure::resource_minutes)
    return fmt::format("{} {} minutes", count, resource == "gres/gpu" ? "GPU" : resource == "cpu" ? "CPU" : resource);
  const std::string_view each = measure == Measure::resource_per_node ? " a node" : "";
  if (resource == "mem") return mib_text(count).append(each);
  if (resource == "cpu" || resource == "node") return counted(count, resource == "cpu" ? "CPU" : "node").append(each);
  take(resource, "gres/");
  return amount_text({std::string(resource.substr(0, resource.find(':'))),
                      std::string(after(resource, ":").value_or("")), count})
      .append(each);
}

std::string fix_for(const Inquiry& inquiry, const Trial& trial) {
  const Limit& limit = *trial.limit;
  const Rule rule = trial.kind->rule;
  const std::int64_t others = rule == Rule::shared || rule == Rule::budget ? limit.used.value_or(0) : 0;
  const std::string enough = trial.fails() ? std::to_string(others + trial.asked.value_or(0)) : "N";
  std::string own = "Wait for some of those jobs to end.";
  if (rule == Rule::budget) own = "Ask for less time, or wait for past use to decay or be reset.";
  if (trial.fails_alone() || rule == Rule::most || rule == Rule::least) {
    own = fmt::format("Submit it with at {} {}, or under another {}.", rule == Rule::least ? "least" : "most",
                      quantity(trial, limit.value), trial.level->is_qos ? "QOS" : "account");
  }
  if (limit.key == "MaxWallPJ")
    own =
        fmt::format("Shorten it, with scontrol update jobid={} timelimit={}.", inquiry.id(), minutes_text(limit.value));
  return fmt::format("{} Or an administrator can run: sacctmgr modify {} set {}={}{}", own, trial.level->selector,
                     trial.kind->name, limit.resource.empty() ? "" : shell_word(limit.resource) + '=', enough);
}

Hindrance obstacle_of(const Inquiry& inquiry, const Trial& trial) {
  const Limit& limit = *trial.limit;
  const Rule rule = trial.kind->rule;
  const bool counts_others = rule == Rule::shared || rule == Rule::budget;
  std::string summary =
      fmt::format("{} of {} is {}", trial.kind->name, trial.level->owner, quantity(trial, limit.value));
  if (counts_others && limit.used > 0)
    summary += fmt::format(", with {} {}", quantity(trial, *limit.used),
                           rule == Rule::budget                   ? "spent"
                           : trial.kind->measure == Measure::jobs ? "running"
                                                                  : "in use");
  const bool counts_jobs = trial.kind->measure == Measure::jobs || trial.kind->measure == Measure::submitted_jobs;
  if (trial.asked && !counts_jobs && (trial.asked > 0 || rule == Rule::least))
    summary += fmt::format(", and the job asks for {}", quantity(trial, *trial.asked));
  return {
      .cause = trial.level->is_qos ? WaitCause::qos_limit : WaitCause::association_limit,
      .waiting = trial.fails_alone() || !counts_others ? Waiting::futile
                 : rule == Rule::shared                ? Waiting::helps
                                                       : Waiting::may_help,
      .summary = std::move(summary),
      .fix = fix_for(inquiry, trial),
      .limit = LimitMet{std::string(trial.kind->name), trial.level->owner,
                        !limit.resource.empty() ? limit.resource
                        : counts_jobs           ? "jobs"
                                                : "minutes",
                        limit.value, counts_others ? limit.used : std::nullopt, trial.asked},
  };
}

// The first level that sets a limit overrides the later ones, except that every account's Grp limits hold.
std::vector<Trial> trials_of(const Job& job, const std::vector<LimitLevel>& levels) {
  const Request request(job);
  std::vector<Trial> trials;
  std::map<std::pair<std::string_view, std::string_view>, const LimitLevel*> first;
  for (const LimitLevel& level : levels) {
    for (const Limit& limit : level.limits) {
      const LimitKind* kind = find_limit_kind(limit.key);
      if (kind == nullptr || trials.size() == kMostLimits) continue;
      const std::string_view key = limit.key == "MaxJobsPU" ? "MaxJobs" : kind->key;
      const LimitLevel* setter = first.try_emplace({key, limit.resource}, &level).first->second;
      const bool is_overridden = setter != &level && (setter->is_qos || !key.starts_with("Grp"));
      trials.push_back({&level, &limit, kind, amount_asked(job, request, *kind, limit.resource), is_overridden});
    }
  }
  return trials;
}

// Whether a limit that Slurm has not named can be blamed.
bool is_hidden_obstacle(const Cluster& cluster, const Trial& trial) {
  const std::string_view enforced = cluster.setting("AccountingStorageEnforce");
  const std::string_view selection = cluster.setting("SelectTypeParameters");
  if (trial.is_overridden || !trial.fails() || (!enforced.empty() && !contains(enforced, "limits"))) return false;
  if (trial.limit->resource == "mem") return contains(selection, "memory");  // else jobs are charged none
  if (trial.limit->resource == "node") return trial.fails_alone();           // jobs that share a node count it once
  if (trial.kind->rule == Rule::budget) return contains(enforced, "safe") || trial.limit->used >= trial.limit->value;
  return true;
}

}  // namespace

void probe_limits(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const std::vector<LimitLevel> levels = limit_levels(inquiry, place);
  const std::vector<Trial> trials = trials_of(inquiry.job, levels);

  const Trial* named = nullptr;
  if (const auto reason = parse_limit_reason(inquiry.job.reason)) {
    for (const Trial& trial : trials) {
      if (trial.level->is_qos != reason->of_qos || !reason->covers(trial.limit->key, trial.limit->resource)) continue;
      if (named == nullptr || (trial.fails() && !named->fails())) named = &trial;
    }
    if (named == nullptr && levels.empty()) inquiry.lacks("limits", "the limit's value", "scontrol show assoc_mgr");
  }
  if (named != nullptr) {
    Hindrance& found = findings.obstacles.emplace_back(obstacle_of(inquiry, *named));
    if (named->asked && !named->fails())
      found.details.emplace_back(
          "These figures alone are within the limit. Slurm counts what it would allocate, such as whole "
          "cores or nodes, and the use may have changed since it looked.");
  }
  for (const Trial& trial : trials) {
    if (&trial == named || !is_hidden_obstacle(inquiry.cluster, trial)) continue;
    Hindrance& found = findings.obstacles.emplace_back(obstacle_of(inquiry, trial));
    // scontrol does not show whether the job's QOS is flagged to override its partition's.
    const bool may_be_overridden = std::ranges::any_of(trials, [&](const Trial& other) {
      return other.is_overridden && other.level->is_qos && other.kind == trial.kind && !other.fails();
    });
    const bool is_enforced = named != nullptr || !inquiry.cluster.setting("AccountingStorageEnforce").empty();
    if (!is_enforced) inquiry.lacks("config", "AccountingStorageEnforce", "scontrol show config");
    found.certain = is_enforced && !may_be_overridden;
  }
}

}  // namespace gpuward::why_job
