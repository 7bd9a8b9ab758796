#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/explain.h"
#include "slurm/why/probes.h"
#include "slurm/why/reasons.h"
#include "slurm/why/request.h"

namespace gpuward::why_job {
namespace {

using enum WaitCause;
using Obstacles = std::vector<Hindrance>;

bool is_about_nodes(WaitCause cause) {
  return cause == nodes_unavailable || cause == nodes_reserved || cause == request_unsatisfiable;
}

// Higher for what a user most needs to hear. Busy nodes are the normal state of a cluster.
int weight_of(const Hindrance& obstacle) {
  if (obstacle.cause == resources) return obstacle.certain ? 2 : 0;
  if (obstacle.cause == licenses && !obstacle.certain) return 1;
  return 3 + 2 * static_cast<int>(obstacle.waiting) + (obstacle.certain ? 1 : 0);
}

int weight_of(const Findings& findings) {
  int weight = -1;
  for (const Hindrance& obstacle : findings.obstacles) weight = std::max(weight, weight_of(obstacle));
  return weight;
}

// Lower for the partition with less in the way. Between equals, it is the one that Slurm's reason is about.
auto rank_of(const Findings& findings, WaitCause stated) {
  return std::tuple(weight_of(findings), findings.obstacles.size(),
                    std::ranges::count(findings.obstacles, stated, &Hindrance::cause) == 0);
}

// A job can start in any of its partitions, so the best one counts.
Findings probe_partitions(const Inquiry& inquiry, std::vector<std::string>& others, bool& stated_elsewhere) {
  std::vector<std::string_view> names = split(inquiry.job.partitions, ',');
  if (names.size() > kMostPartitions)
    inquiry.unchecked.push_back({"partitions", fmt::format("all but its first {}", kMostPartitions)});
  std::vector<Findings> all(std::min(names.size(), kMostPartitions));
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Place place{names[i], find_in(inquiry.cluster.partitions, names[i])};
    probe_partition(inquiry, place, all[i]);
    probe_limits(inquiry, place, all[i]);
    probe_nodes(inquiry, place, all[i]);
    if (place.partition != nullptr && !place.partition->origin.doubt.empty())
      inquiry.unchecked.push_back({fmt::format("partition {}", place.name), place.partition->origin.doubt});
  }
  const auto best =
      std::ranges::min_element(all, {}, [&](const Findings& each) { return rank_of(each, inquiry.stated); });
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (&all[i] == &*best || all[i].obstacles.empty()) continue;
    stated_elsewhere = stated_elsewhere || std::ranges::count(all[i].obstacles, inquiry.stated, &Hindrance::cause) > 0;
    const auto worst =
        std::ranges::max_element(all[i].obstacles, {}, [](const Hindrance& each) { return weight_of(each); });
    others.push_back(fmt::format("In partition {}: {}.", names[i], worst->summary));
  }
  return std::move(*best);
}

// Takes from `found` the obstacle that best accounts for a vague reason.
Obstacles::iterator behind(const Inquiry& inquiry, Obstacles& found) {
  const auto heaviest = std::ranges::max_element(found, {}, [](const Hindrance& each) { return weight_of(each); });
  if (heaviest == found.end()) return heaviest;
  if (inquiry.stated == resources || inquiry.stated == not_yet_scheduled) return heaviest;
  if (heaviest->cause != resources) return heaviest;
  // Slurm says that nodes are unavailable also when they are only busy, or planned for another job.
  const bool only_busy = inquiry.stated == nodes_unavailable && inquiry.cluster.reservations_seen && heaviest->certain;
  return only_busy ? heaviest : found.end();
}

Hindrance choose_main(const Inquiry& inquiry, Hindrance stated, bool is_vague, Obstacles& found) {
  auto chosen = is_vague ? behind(inquiry, found) : std::ranges::find(found, stated.cause, &Hindrance::cause);
  if (chosen == found.end() && stated.cause == dependency)
    chosen = std::ranges::find(found, dependency_never_satisfied, &Hindrance::cause);
  if (chosen == found.end() && stated.cause == reservation)
    chosen = std::ranges::find(found, reservation_unusable, &Hindrance::cause);
  // Slurm gives this reason too when the partition is large enough, but too few of its nodes will do.
  if (chosen == found.end() && stated.cause == partition_node_limit)
    chosen = std::ranges::find_if(found, is_about_nodes, &Hindrance::cause);
  if (chosen == found.end()) return stated;
  Hindrance main = std::move(*chosen);
  found.erase(chosen);
  const bool is_confirmed = !is_vague || main.cause == resources || contains(inquiry.job.reason, "UnavailableNodes:");
  if (main.cause == stated.cause && is_confirmed) main.certain = true;
  return main;
}

void add_node_notes(const Job& job, Findings& findings, Hindrance& main) {
  const bool waits_its_turn = main.cause == priority || main.cause == resources || main.cause == not_yet_scheduled;
  const auto busy = std::ranges::find(findings.obstacles, resources, &Hindrance::cause);
  if (busy != findings.obstacles.end()) {
    if (waits_its_turn) {
      main.details.push_back(busy->summary + '.');
      append(main.details, std::move(busy->details));
      append(main.nodes, std::move(busy->nodes));
    }
    findings.obstacles.erase(busy);
  }
  const bool is_bare = is_about_nodes(main.cause) && main.details.empty();
  if (is_bare && !job.required_nodes.empty())
    main.details.push_back(fmt::format("It requires {}.", job.required_nodes));
  if (const std::string_view listed = after(job.reason, "UnavailableNodes:").value_or(""); is_bare && !listed.empty()) {
    main.details.push_back(fmt::format("Slurm lists {} as unavailable.", listed));
    if (findings.nodes_out.empty()) main.nodes.push_back({.names = std::string(listed)});
  }
  if (!waits_its_turn && !is_bare) return;
  append(main.details, std::move(findings.node_notes));
  append(main.nodes, std::move(findings.nodes_out));
}

// What is only likely does not condemn a job, and nodes may be back by the time that a job is due.
Waiting overall_waiting(const WaitAnswer& answer) {
  const WaitCause cause = answer.main.cause;
  const bool is_due_later = cause == dependency || cause == begin_time || cause == reservation;
  const auto counted_as = [&](const Hindrance& obstacle) {
    const bool may_pass = !obstacle.certain || (is_due_later && obstacle.cause == nodes_unavailable);
    return may_pass ? std::min(obstacle.waiting, Waiting::may_help) : obstacle.waiting;
  };
  Waiting worst = counted_as(answer.main);
  for (const Hindrance& obstacle : answer.also) worst = std::max(worst, counted_as(obstacle));
  return worst;
}

Hindrance not_waiting(const Inquiry& inquiry) {
  const Job& job = inquiry.job;
  Hindrance found{.cause = not_pending, .summary = inquiry.progress_of(job)};
  if (!job.nodes.empty()) found.details.push_back(fmt::format("Its nodes: {}.", job.nodes));
  if (job.start && job.submitted && job.start >= job.submitted && !job.nodes.empty())
    found.details.push_back(
        fmt::format("It started at {}, and was submitted at {}.", time_text(job.start), time_text(job.submitted)));
  if (job.state == "CONFIGURING")
    found.details.emplace_back("It has its nodes, and waits for them to boot or for the prolog.");
  if (job.state == "SUSPENDED")
    found.details.emplace_back("It was suspended by an administrator, or to make room for another job.");
  const Hindrance stated = stated_obstacle(job);
  if (stated.cause == not_pending) found.fix = stated.fix;
  if (stated.cause == not_pending || (!job.is_active() && stated.cause != unknown && stated.cause != not_yet_scheduled))
    found.details.push_back(fmt::format("Its last reason was {}: {}.", job.reason, stated.summary));
  return found;
}

void explain_pending(const Inquiry& inquiry, Hindrance stated, WaitAnswer& answer) {
  const Job& job = inquiry.job;
  Findings findings;
  probe_schedule(inquiry, findings);
  probe_dependencies(inquiry, findings);
  std::vector<std::string> other_partitions;
  bool stated_elsewhere = false;
  Findings placed = probe_partitions(inquiry, other_partitions, stated_elsewhere);
  placed.obstacles.insert(placed.obstacles.begin(), findings.obstacles.begin(), findings.obstacles.end());
  findings = std::move(placed);
  probe_licences(inquiry, findings);

  const Reason* reason = find_reason(job.reason);
  bool is_vague = reason != nullptr ? reason->is_vague : stated.cause == unknown;
  // The reason may be that of the last partition tried, while another would do.
  if (stated_elsewhere && std::ranges::count(findings.obstacles, stated.cause, &Hindrance::cause) == 0 &&
      stated.cause != resources) {
    stated = stated_obstacle({.reason = "Priority"});
    stated.summary = "Slurm's reason holds for only some of its partitions, and it waits its turn in another";
    is_vague = true;
  }
  answer.main = choose_main(inquiry, std::move(stated), is_vague, findings.obstacles);
  Hindrance& main = answer.main;
  add_node_notes(job, findings, main);
  if (main.cause == priority || main.cause == resources) describe_queue(inquiry, main);
  if (main.cause == priority && (job.start || (findings.has_nodes && job.licences.empty())))
    main.waiting = Waiting::helps;
  append(main.details, std::move(other_partitions));

  answer.also = std::move(findings.obstacles);
  std::ranges::stable_sort(answer.also, std::greater{}, [](const Hindrance& each) { return weight_of(each); });
  answer.waiting = overall_waiting(answer);
  if (answer.waiting != Waiting::futile && job.start && (!inquiry.now || job.start >= inquiry.now)) {
    answer.expected_start = time_text(job.start);
    answer.expected_nodes = job.planned_nodes;
  }
}

}  // namespace

WaitAnswer explain_one(const Cluster& cluster, const Job& job, Number now) {
  WaitAnswer answer{.job = job.id,
                    .name = job.name,
                    .user = job.user,
                    .partition = job.partitions,
                    .state = job.state,
                    .reason = job.reason,
                    .request = request_text(job),
                    .as_of = time_text(now),
                    .unchecked = cluster.gaps};
  Hindrance stated = stated_obstacle(job);
  // A requeued job can still carry the reason for which its last run ended.
  if (stated.cause == not_pending)
    stated = {
        .cause = not_yet_scheduled, .summary = "It was requeued. " + stated.summary, .fix = "Ask again in a minute."};
  const Inquiry inquiry{cluster, job, now, stated.cause, answer.unchecked};
  if (!job.origin.doubt.empty())
    answer.unchecked.push_back(
        {job.origin.place, fmt::format("the record of job {} is in doubt: {}", job.id, job.origin.doubt)});
  if (!job.is_pending()) {
    answer.main = not_waiting(inquiry);
    return answer;
  }
  if (job.origin.is_row) inquiry.lacks("request", "the job's whole request", "scontrol show job " + inquiry.id());
  explain_pending(inquiry, std::move(stated), answer);
  return answer;
}

}  // namespace gpuward::why_job
