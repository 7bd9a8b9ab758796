#include "peers_simulation.h"

#include <gtest/gtest.h>

#include <iostream>

#include "base/lists.h"
#include "usage/peers/compare.h"

namespace gpuward {
namespace {

using simulation::Cluster;
using simulation::kGpusPerNode;
using simulation::Plan;

#ifdef NDEBUG
constexpr int kRuns = 1000;
#else
constexpr int kRuns = 50;  // the sanitisers make each forty times as slow
#endif

std::vector<std::string> named_in(const Plan& plan) {
  const PeerReport report = compare_peers(Cluster(plan).run());
  EXPECT_FALSE(report.groups.empty()) << "seed " << plan.seed;
  std::vector<std::string> named;
  for (const PeerFinding& each : report.findings)
    named.push_back(fmt::format("{} {} {}", each.finding.id, each.node, each.finding.gpu ? *each.gpus[0].index : -1));
  return named;
}

int false_alarms(Plan plan) {
  int runs = 0;
  for (plan.seed = 0; plan.seed < kRuns; ++plan.seed) {
    const auto named = named_in(plan);
    if (!named.empty()) std::cout << "seed " << plan.seed << " names " << named[0] << '\n';
    runs += named.empty() ? 0 : 1;
  }
  return runs;
}

// Shares of the runs.
struct Found {
  double slow_node = 0;
  double slow_gpu = 0;
  double hungry_gpu = 0;
  double others = 0;
};

// Each run has all three faults, on three nodes.
Found found_with(int samples) {
  constexpr int kFaultyRuns = kRuns / 5;
  Found found;
  for (int seed = 0; seed < kFaultyRuns; ++seed) {
    const auto rank_on = [&](int offset) { return (seed + offset) % 32 * kGpusPerNode + seed % 7 + 1; };
    const Plan plan{.seed = 1'000'000U + seed,
                    .samples = samples,
                    .slow_node = seed % 32,
                    .slow_rank = rank_on(11),
                    .hungry_rank = rank_on(21)};
    const auto on_rank = [](const char* id, int rank) {
      return fmt::format("{} gpu{:02} {}", id, rank / kGpusPerNode, rank % kGpusPerNode);
    };
    for (const std::string& name : named_in(plan)) {
      double& share = name == fmt::format("peer-slow gpu{:02} -1", plan.slow_node) ? found.slow_node
                      : name == on_rank("peer-slow", plan.slow_rank)               ? found.slow_gpu
                      : name == on_rank("peer-power", plan.hungry_rank)            ? found.hungry_gpu
                                                                                   : found.others;
      share += 1.0 / kFaultyRuns;
    }
  }
  std::cout << fmt::format("slow node {:.3f}, slow GPU {:.3f}, hungry GPU {:.3f}, others {:.3f}\n", found.slow_node,
                           found.slow_gpu, found.hungry_gpu, found.others);
  return found;
}

TEST(PeerSimulation, HealthyRunsWithUnevenRanksNameNone) {
  EXPECT_EQ(false_alarms({}), 0);
}

TEST(PeerSimulation, OneLookAtHealthyRunsNamesNone) {
  EXPECT_EQ(false_alarms({.samples = 1}), 0);
}

TEST(PeerSimulation, AHealthyNodeAloneNamesNone) {
  EXPECT_EQ(false_alarms({.nodes = 1}), 0);
}

TEST(PeerSimulation, ASlowNodeASlowGpuAndAHungryGpuAreNamed) {
  const Found found = found_with(40);
  EXPECT_GT(found.slow_node, 0.99);
  EXPECT_GT(found.slow_gpu, 0.99);
  EXPECT_GT(found.hungry_gpu, 0.8);  // a frugal chip that draws 15% more is among the hungriest healthy ones
  EXPECT_EQ(found.others, 0);
}

TEST(PeerSimulation, OneLookIsEnoughForSlowClocks) {
  const Found found = found_with(1);
  EXPECT_GT(found.slow_node, 0.99);
  EXPECT_GT(found.slow_gpu, 0.9);
  EXPECT_EQ(found.others, 0);
}

}  // namespace
}  // namespace gpuward
