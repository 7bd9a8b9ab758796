#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <random>

#include "base/lists.h"
#include "fleet/failing_nodes.h"
#include "fleet/failure_odds.h"

namespace gpuward::fleet {
namespace {

#ifdef NDEBUG
constexpr int kRuns = 500;
#else
constexpr int kRuns = 10;  // the sanitisers make each many times as slow
#endif

constexpr double kHour = 3600;
constexpr double kWeek = kJobEndsWindow.count();

struct History {
  void add(int user, int first_node, int nodes, double at, bool has_failed) {
    ++jobs;
    for (int node = first_node; node < first_node + nodes; ++node)
      ends.push_back({jobs, std::to_string(jobs), fmt::format("u{}", user), fmt::format("n{}", node), at, has_failed});
  }

  [[nodiscard]] std::vector<FleetFinding> findings(std::span<const FleetFinding> open = {}) const {
    return find_failing_nodes(ends, kWeek, open);
  }

  std::int64_t jobs = 0;
  std::vector<JobEnd> ends;
};

// Six users, who each had eight good jobs of one node and of two on n1 to n8.
History good_week() {
  History history;
  for (int job = 0; job < 96; ++job) history.add(job % 6, 1 + job / 6 % 7, 1 + job / 48, job * kHour, false);
  return history;
}

TEST(FailingNodes, NamesANodeThatFailsSeveralUsersAndLetsGoOnceItWorks) {
  History history = good_week();
  for (int job = 0; job < 24; ++job) history.add(job % 4, 5 + job % 3, 1, kWeek - job * kHour, false);
  for (int job = 0; job < 8; ++job) history.add(job % 4, 3, 1, kWeek - (20 - job) * kHour, true);
  const auto found = history.findings();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].node, "n3");
  EXPECT_EQ(found[0].finding.summary, "8 of its 8 jobs in 2 days failed, those of 4 users");
  EXPECT_EQ(found[0].finding.fix, "Drain it, and test it under load: gpuward node resume n3 --test 3.");
  int good_jobs = 0;
  for (; !history.findings().empty(); ++good_jobs) history.add(good_jobs % 6, 3, 1, kWeek, false);
  EXPECT_EQ(history.findings(found).size(), 1);
  for (; good_jobs < 100; ++good_jobs) history.add(good_jobs % 6, 3, 1, kWeek, false);
  EXPECT_TRUE(history.findings(found).empty());
}

TEST(FailingNodes, TwoCrashLoopsOrOneCrashOfTheNodeAreNotEnough) {
  History loops = good_week();
  for (int job = 0; job < 1000; ++job) loops.add(job % 2, 3, 1, kWeek - job * 130, true);
  EXPECT_TRUE(loops.findings().empty());
  History crash = good_week();
  for (int job = 0; job < 12; ++job) crash.add(job % 6, 3, 1, kWeek - job, true);
  EXPECT_TRUE(crash.findings().empty());
}

TEST(FailingNodes, UsersWhoFailEverywhereDoNotCount) {
  History history = good_week();
  for (int job = 0; job < 60; ++job)
    history.add(10 + job % 5, job < 30 ? 3 : 4 + job % 4, 1, kWeek - job * kHour, true);
  EXPECT_TRUE(history.findings().empty());
}

TEST(FailingNodes, NamesTheCommonNodeOfFailedJobsOrAllThatCannotBeToldApart) {
  History common = good_week();
  History twins = good_week();
  for (int job = 0; job < 24; ++job) {
    common.add(job % 6, 3 + job / 6 % 2, 2, kWeek - job * kHour, true);
    twins.add(job % 6, 3, 2, kWeek - job * kHour, true);
  }
  ASSERT_EQ(common.findings().size(), 1);
  EXPECT_EQ(common.findings()[0].node, "n4");
  ASSERT_EQ(twins.findings().size(), 1);
  EXPECT_EQ(twins.findings()[0].nodes, (std::vector<std::string>{"n3", "n4"}));
}

// That is what bounds the chance of a false alarm.
TEST(FailureOdds, HaveAMeanOfOneOnASoundNode) {
  constexpr std::size_t kHere = 6;
  constexpr std::size_t kElsewhere = 9;
  const auto ways = [](std::size_t all, std::size_t some) {
    return std::tgamma(all + 1) / std::tgamma(some + 1) / std::tgamma(all - some + 1);
  };
  double mean = 0;
  for (std::size_t here = 0; here <= kHere; ++here) {
    for (std::size_t elsewhere = 0; elsewhere <= kElsewhere; ++elsewhere) {
      const JobTally tally{0, here, kHere - here, here + elsewhere, kHere + kElsewhere - here - elsewhere};
      const double chance = ways(kHere, here) * ways(kElsewhere, elsewhere) /
                            ways(kHere + kElsewhere, here + elsewhere) / (kHere + kElsewhere + 1);
      mean += chance * std::exp(log_odds_against({&tally, 1}, 1000));
    }
  }
  EXPECT_NEAR(mean, 1, 1e-9);
}

struct Plan {
  int nodes = 40;
  double share_failed = 0;  // by n1, of the jobs that would have passed
  double bad_for = kWeek;
};

// A week of about 60 jobs on each node. Users differ in how much they run, where, and how often they fail, and large
// jobs fail more. There are crash loops, users' bad days, crashes of a node, and an outage of all.
class Week {
 public:
  Week(const Plan& plan, std::uint64_t seed) : plan_(plan), random_(seed), users_(6 + plan.nodes / 2) {
    for (int user = 0; user < users_; ++user) {
      const double rate = 0.02 + 0.6 * std::pow(share(), 4);
      habits_.push_back({rate, below(plan.nodes), share() < 0.3 ? share() * kWeek : -kWeek});
    }
    for (int job = 0; job < 35 * plan.nodes; ++job) add_job();
    for (int mishap = 0; mishap < 2 + plan.nodes / 20; ++mishap) {
      add_crash_loop();
      add_crash(below(plan.nodes), share() * kWeek);
    }
    const double outage = share() * kWeek;
    for (int node = 0; node < plan.nodes; ++node) add_crash(node, outage);
  }

  History history;

 private:
  struct Habit {
    double rate;
    int home;
    double bad_day;
  };

  double share() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  int below(int limit) { return static_cast<int>(share() * limit); }
  int some_user() { return static_cast<int>(std::pow(share(), 2) * users_); }

  void add_job() {
    const int user = some_user();
    const Habit& habit = habits_[user];
    const int size = share() < 0.8 ? 1 : std::min(2 << below(3), plan_.nodes / 2);
    const int first = std::min(share() < 0.3 ? habit.home : below(plan_.nodes), plan_.nodes - size);
    const double at = share() * kWeek;
    const double rate = std::abs(at - habit.bad_day) < 12 * kHour ? 0.9 : 1 - std::pow(1 - habit.rate, std::sqrt(size));
    const bool meets_bad_node = first <= 1 && first + size > 1 && at > kWeek - plan_.bad_for;
    history.add(user, first, size, at, share() < rate || (meets_bad_node && share() < plan_.share_failed));
  }

  void add_crash_loop() {
    const int user = some_user();
    const int node = below(plan_.nodes);
    const double gap = 60 + 1800 * share();
    const double last = share() * kWeek;
    for (int left = 10 + below(100); left > 0 && last > left * gap; --left)
      history.add(user, node, 1, last - left * gap, true);
  }

  void add_crash(int node, double at) {
    for (int left = 1 + below(4); left > 0; --left) {
      const int user = some_user();
      history.add(user, node, 1, at + 30 * share(), true);
    }
  }

  Plan plan_;
  std::mt19937_64 random_;
  int users_;
  std::vector<Habit> habits_;
};

// Of weeks in which any of seven daily looks finds something.
int false_alarms(int nodes, int weeks) {
  int alarms = 0;
  for (int seed = 0; seed < weeks; ++seed) {
    std::vector<JobEnd> ends = Week({.nodes = nodes}, seed).history.ends;
    bool has_alarm = false;
    for (int day = 7; day > 0 && !has_alarm; --day) {
      const double now = day * 24 * kHour;
      std::erase_if(ends, [&](const JobEnd& end) { return end.ended_at > now; });
      has_alarm = !find_failing_nodes(ends, now, {}).empty();
    }
    alarms += has_alarm ? 1 : 0;
  }
  std::cout << fmt::format("{} sound nodes: a false alarm in {} of {} weeks\n", nodes, alarms, weeks);
  return alarms;
}

TEST(FailingNodesSimulation, HealthyFleetsRaiseAlmostNothing) {
  EXPECT_LE(false_alarms(4, kRuns), kRuns / 100);
  EXPECT_LE(false_alarms(40, kRuns), kRuns / 100);
  EXPECT_EQ(false_alarms(1000, 1 + kRuns / 55), 0);
}

double share_found(const Plan& plan) {
  constexpr int kWeeks = std::max(kRuns / 5, 10);
  int found = 0;
  int others = 0;
  for (int seed = 0; seed < kWeeks; ++seed) {
    for (const FleetFinding& each : Week(plan, seed).history.findings())
      ++(each.node == "n1" || holds(each.nodes, "n1") ? found : others);
  }
  std::cout << fmt::format(
      "1 of {} nodes fails {} of its jobs for {} h: found in {} of {} weeks, with {} other findings\n", plan.nodes,
      plan.share_failed, plan.bad_for / kHour, found, kWeeks, others);
  EXPECT_LE(others, kWeeks / 100);
  return 1.0 * found / kWeeks;
}

TEST(FailingNodesSimulation, ABadNodeIsFoundAndNotItsNeighbours) {
  EXPECT_GE(share_found({40, 0.9}), 0.9);
  EXPECT_GE(share_found({4, 0.9}), 0.7);
  EXPECT_GE(share_found({40, 0.9, 48 * kHour}), 0.2);
  EXPECT_GE(share_found({40, 0.5}), 0.2);
  share_found({40, 0.25});  // too little to be found with so few jobs
}

}  // namespace
}  // namespace gpuward::fleet
