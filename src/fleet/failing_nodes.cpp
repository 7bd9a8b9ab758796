#include "fleet/failing_nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/phrases.h"
#include "base/text.h"
#include "fleet/failure_odds.h"

namespace gpuward::fleet {
namespace {

constexpr double kFalseAlarmChance = 0.01;  // of one look at a whole fleet
constexpr std::size_t kFewestUsers = 3;
// A node that went bad this morning has a week of good jobs behind it.
constexpr std::array kWindows{kJobEndsWindow, Seconds(2 * 86400), Seconds(12 * 3600)};
// Failures this close on one node are one event, such as a crash or an outage of the file system.
constexpr double kOneEventSeconds = 120;
constexpr double kOneLoopSeconds = 3600;  // the same, for those of one user
constexpr double kClearLead = 3;          // in log odds, by which a node is told from one that ran the same jobs
constexpr std::size_t kMostTwins = 8;
constexpr std::size_t kMostFindings = 200;

struct Job {
  const JobEnd* end = nullptr;
  std::size_t user = 0;
  std::size_t nodes = 0;
  bool has_failed = false;
  bool is_repeat = false;     // of a failure just before it
  bool is_explained = false;  // it ran on a node that has been named

  // Large jobs fail more often, so each user has a rate for 1 node, for up to 4, up to 16, and so on.
  [[nodiscard]] std::pair<std::size_t, std::size_t> kind() const { return {user, (std::bit_width(nodes - 1) + 1) / 2}; }
};

std::pair<double, std::int64_t> order_of(const Job* job) {
  return {job->end->ended_at, job->end->job};
}

struct Node {
  std::string name;
  std::vector<Job*> jobs;  // by their ends
  bool is_open = false;
  double odds = 0;
  Seconds window{};  // that speaks most against it
};

void mark_repeats(const Node& node) {
  std::map<std::size_t, double> user_failed_at;
  Decimal failed_at;
  for (Job* job : node.jobs) {
    if (!job->has_failed || job->is_repeat) continue;
    const double at = job->end->ended_at;
    const auto earlier = user_failed_at.find(job->user);
    job->is_repeat = failed_at > at - kOneEventSeconds ||
                     (earlier != user_failed_at.end() && earlier->second > at - kOneLoopSeconds);
    if (!job->is_repeat) failed_at = user_failed_at[job->user] = at;
  }
}

// Whether it ran nearly all of those jobs too, and has done little since to clear itself. What it passed before says
// nothing, as it may have gone bad since. `failures` are in order of their ends.
bool is_twin(const Node& node, const std::vector<const Job*>& failures, const std::set<const Job*>& of_other) {
  constexpr std::ptrdiff_t kPassesThatClear = 3;
  if (failures.empty() || 10 * node.jobs.size() < 9 * failures.size()) return false;
  const auto ran = [&](const Job* job) { return std::ranges::binary_search(node.jobs, order_of(job), {}, order_of); };
  if (10 * std::ranges::count_if(failures, ran) < 9 * std::ssize(failures)) return false;
  const double midway = failures[failures.size() / 2]->end->ended_at;
  return std::ranges::count_if(node.jobs, [&](const Job* job) {
           return !job->has_failed && job->end->ended_at > midway && !of_other.contains(job);
         }) < kPassesThatClear;
}

class Inquiry {
 public:
  Inquiry(std::span<const JobEnd> ends, double now, std::span<const FleetFinding> open) : now_(now) {
    std::unordered_map<std::string_view, std::size_t> users;
    std::unordered_map<std::string_view, std::vector<Job*>> by_node;
    for (const JobEnd& end : ends) {
      Job& job = jobs_[end.job];
      if (job.end == nullptr || end.ended_at > job.end->ended_at) job.end = &end;
      job.user = users.try_emplace(job.end->user, users.size()).first->second;
      job.has_failed = job.has_failed || end.has_failed;
      by_node[end.node].push_back(&job);
    }
    std::set<std::string_view> named;
    for (const FleetFinding& each : open) {
      if (each.node) named.insert(*each.node);
      named.insert(each.nodes.begin(), each.nodes.end());
    }
    for (auto& [name, jobs] : by_node) {
      std::ranges::sort(jobs, {}, order_of);
      jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
      for (Job* job : jobs) ++job->nodes;
      nodes_.push_back({std::string(name), std::move(jobs), named.contains(name)});
    }
    std::ranges::sort(nodes_, NaturalOrder(), &Node::name);
    for (const Node& node : nodes_) mark_repeats(node);
    for (const auto& [number, job] : jobs_) count(job, true);
    needed_ = std::log(static_cast<double>(std::max<std::size_t>(nodes_.size(), 1)) / kFalseAlarmChance);
  }

  // The worst first, and then again without its jobs, which clears the nodes that only shared them.
  std::vector<FleetFinding> findings() {
    std::vector<Node*> suspects;
    for (Node& node : nodes_) {
      if (weigh(node)) suspects.push_back(&node);
    }
    std::vector<FleetFinding> found;
    std::set<std::string> named;
    for (std::size_t round = 0; !suspects.empty() && round < kMostFindings; ++round) {
      const Node worst = **std::ranges::max_element(suspects, {}, &Node::odds);
      Finding finding = describe(worst);
      std::set<std::string, NaturalOrder> twins = twins_of(worst);
      explain_jobs_of(worst);
      std::erase_if(suspects, [&](Node* node) {
        const bool is_close = node->odds > worst.odds - kClearLead;
        const bool is_cleared = !weigh(*node);
        if (is_close && is_cleared) twins.insert(node->name);
        if (!is_cleared) twins.erase(node->name);
        return is_cleared;
      });
      if (twins.size() > kMostTwins) continue;
      std::erase_if(twins, [&](const std::string& twin) { return !named.insert(twin).second; });
      if (!twins.empty()) found.push_back(name({twins.begin(), twins.end()}, std::move(finding)));
    }
    return found;
  }

 private:
  [[nodiscard]] bool counts_in(const Job& job, Seconds window) const {
    return !job.is_repeat && job.end->ended_at >= now_ - window.count();
  }

  void count(const Job& job, bool is_added) {
    for (const Seconds window : kWindows) {
      if (!counts_in(job, window)) continue;
      JobTally& tally = totals_[window][job.kind()];
      std::size_t& jobs = job.has_failed ? tally.all_failed : tally.all_passed;
      jobs = is_added ? jobs + 1 : jobs - 1;
    }
  }

  [[nodiscard]] std::set<std::string, NaturalOrder> twins_of(const Node& worst) const {
    const std::set<const Job*> jobs(worst.jobs.begin(), worst.jobs.end());
    std::vector<const Job*> failures;
    for (const Job* job : worst.jobs) {
      if (job->has_failed && !job->is_explained && counts_in(*job, worst.window)) failures.push_back(job);
    }
    std::set<std::string, NaturalOrder> twins;
    for (const Node& node : nodes_) {
      if (is_twin(node, failures, jobs)) twins.insert(node.name);
    }
    return twins;
  }

  void explain_jobs_of(const Node& node) {
    for (Job* job : node.jobs) {
      if (!std::exchange(job->is_explained, true)) count(*job, false);
    }
  }

  [[nodiscard]] std::vector<JobTally> tallies_of(const Node& node, Seconds window) const {
    std::map<std::pair<std::size_t, std::size_t>, JobTally> by_kind;
    for (const Job* job : node.jobs) {
      if (job->is_explained || !counts_in(*job, window)) continue;
      JobTally& tally = by_kind.try_emplace(job->kind(), totals_.at(window).at(job->kind())).first->second;
      tally.user = job->user;
      ++(job->has_failed ? tally.failed : tally.passed);
    }
    std::vector<JobTally> tallies;
    for (const auto& [kind, tally] : by_kind) tallies.push_back(tally);
    return tallies;
  }

  // Whether it stands out.
  bool weigh(Node& node) const {
    // Whatever two users do, they fall well short of what is needed.
    const double most_per_user = (needed_ + kClearLead) / kFewestUsers;
    double best = std::numeric_limits<double>::lowest();
    node.odds = best;
    for (const Seconds window : kWindows) {
      const double odds = log_odds_against(tallies_of(node, window), most_per_user) - std::log(kWindows.size());
      node.odds = log_of_sum(node.odds, odds);
      if (odds > best + 1) node.window = window;
      best = std::max(best, odds);
    }
    return node.odds >= (node.is_open ? needed_ / 2 : needed_);
  }

  [[nodiscard]] Finding describe(const Node& node) const {
    std::set<std::pair<std::size_t, std::size_t>> kinds;
    std::set<std::size_t> users;
    std::vector<std::string> failed;
    std::size_t jobs = 0;
    for (const Job* job : node.jobs) {
      if (job->is_explained || !counts_in(*job, node.window)) continue;
      ++jobs;
      kinds.insert(job->kind());
      if (!job->has_failed) continue;
      users.insert(job->user);
      failed.push_back(job->end->id);
    }
    std::size_t all_failed = 0;
    std::size_t all = 0;
    for (const auto& kind : kinds) {
      const JobTally& total = totals_.at(node.window).at(kind);
      all_failed += total.all_failed;
      all += total.all_failed + total.all_passed;
    }
    std::ranges::reverse(failed);
    return hub_finding("node-fails-jobs", Action::watch,
                       fmt::format("{} of its {} jobs in {} failed, those of {}", failed.size(), jobs,
                                   format_duration(node.window), counted(std::ssize(users), "user")),
                       {fmt::format("on other nodes, {} of {} like jobs of the same users failed",
                                    all_failed - failed.size(), all - jobs),
                        "the latest that failed: " + some_of(failed),
                        "failures that closely follow another on the same node are not counted"});
  }

  static FleetFinding name(std::vector<std::string> nodes, Finding finding) {
    finding.fix = replace_all(finding.fix, "NODE", nodes.size() == 1 ? nodes.front() : "NODE");
    if (nodes.size() > 1)
      finding.summary =
          fmt::format("One of {}, which ran the same jobs, is at fault: {}", names_text(nodes), finding.summary);
    std::string key = fmt::format("{}{}", kFailingFamily, nodes.front());
    return finding_on(std::move(nodes), std::move(key), std::move(finding));
  }

  double now_;
  double needed_ = 0;  // in log odds
  std::unordered_map<std::int64_t, Job> jobs_;
  std::vector<Node> nodes_;
  std::map<Seconds, std::map<std::pair<std::size_t, std::size_t>, JobTally>> totals_;  // by window and kind of job
};

}  // namespace

std::vector<FleetFinding> find_failing_nodes(std::span<const JobEnd> ends, double now,
                                             std::span<const FleetFinding> open) {
  return Inquiry(ends, now, open).findings();
}

}  // namespace gpuward::fleet
