#include "fleet/fleet_peers.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "fleet/peer_watch.h"
#include "staged_fleet.h"
#include "views/peers_views.h"

namespace gpuward::fleet {
namespace {

std::vector<GpuPulse> busy(const std::string& job, float clock = 1980) {
  return std::vector<GpuPulse>(
      8,
      {{.utilization = 0.95F, .memory_mib = 70'000, .sm_clock_mhz = clock, .power_w = 600, .temperature_c = 60}, job});
}

std::vector<std::vector<PeerGpu>> batches_of(const StagedFleet& fleet) {
  std::vector<std::vector<PeerGpu>> batches;
  for (PeerGatherer gatherer; !gatherer.is_done();) {
    if (auto batch = gatherer.step(fleet.live, fleet.now)) batches.push_back(std::move(*batch));
  }
  return batches;
}

PeerOutcome pass_over(const StagedFleet& fleet) {
  PeerOutcome outcome;
  for (const auto& batch : batches_of(fleet)) outcome.compare(batch);
  return outcome;
}

class FleetPeersTest : public testing::Test {
 protected:
  // Four nodes in one job. GPU 3 of n2 has that clock.
  void run(const std::string& job, float clock, int pulses = 6) {
    for (int pulse = 0; pulse < pulses; ++pulse) {
      fleet.now += 10;
      for (int node = 1; node <= 4; ++node) {
        std::vector<GpuPulse> gpus = busy(job);
        if (node == 2) gpus[3].readings.sm_clock_mhz = clock;
        fleet.hear(node, gpus);
      }
    }
  }

  std::size_t open_after(std::size_t passes) {
    for (std::size_t pass = 0; pass < passes; ++pass)
      fleet.reconcile(kPeerFamily, watch.after(pass_over(fleet), fleet.live, fleet.now));
    return fleet.stored(kPeerFamily).size();
  }

  StagedFleet fleet{4};
  PeerWatch watch;
};

TEST_F(FleetPeersTest, ASlowGpuOpensOnTheSecondPassAndClearsAfterManyGoodOnes) {
  run("7", 1960);
  EXPECT_EQ(open_after(3), 0);
  run("8", 1400);
  EXPECT_EQ(open_after(1), 0);
  ASSERT_EQ(open_after(1), 1);
  const FleetFinding found = fleet.stored(kPeerFamily)[0];
  EXPECT_EQ(found.finding.summary, "GPU 3 of n2 runs 29% slower than its peers: 1400 MHz against 1980 MHz");
  EXPECT_EQ(found.finding.uuid, "GPU-2-3");
  EXPECT_FALSE(found.finding.gpu);

  run("9", 1300);
  EXPECT_TRUE(
      are_stored(watch.after(pass_over(fleet), fleet.live, fleet.now), open_incidents_in(fleet.live, kPeerFamily)));
  run("10", 1980);
  EXPECT_EQ(open_after(PeerWatch::kPassesToClear - 1), 1);
  EXPECT_EQ(open_after(1), 0);
}

TEST_F(FleetPeersTest, TooFewSamplesAndANewLeaderClearNothingForADay) {
  run("7", 1400);
  ASSERT_EQ(open_after(2), 1);
  run("8", 1980, 2);
  watch = {};
  EXPECT_EQ(open_after(2 * PeerWatch::kPassesToClear), 1);
  fleet.now += PeerWatch::kLongestUnjudged.count();
  EXPECT_EQ(open_after(1), 0);
}

TEST_F(FleetPeersTest, AReplacedGpuClearsAtOnce) {
  run("7", 1400);
  ASSERT_EQ(open_after(2), 1);
  fleet.change(2, [](NodeProfile& node) { node.gpus[3].uuid = "GPU-new"; });
  EXPECT_EQ(open_after(1), 0);
}

TEST_F(FleetPeersTest, WhatTheNodeHasToldIsNotDoubled) {
  run("7", 1400);
  const auto own = fleet.open(2, {.id = "thermal-slowdown", .severity = Severity::warning, .uuid = "GPU-2-3"});
  EXPECT_EQ(open_after(3), 0);
  fleet.clear(own);
  fleet.open(2, {.id = "thermal-slowdown", .severity = Severity::warning, .uuid = "GPU-2-0"});
  fleet.open(2, {.id = "ecc-correctable-growing", .severity = Severity::warning, .uuid = "GPU-2-3"});
  EXPECT_EQ(open_after(2), 1);
}

TEST_F(FleetPeersTest, JobsOfOneNumberInTwoClustersAreNotPeers) {
  for (int pulse = 0; pulse < 6; ++pulse) {
    fleet.now += 10;
    for (int node = 1; node <= 4; ++node) fleet.hear(node, busy("7", node == 4 ? 1400 : 1980));
  }
  EXPECT_EQ(pass_over(fleet).peers.outliers.size(), 1);
  fleet.change(4, [](NodeProfile& node) { node.cluster = "other"; });
  const FleetPeers peers = pass_over(fleet).peers;
  EXPECT_TRUE(peers.outliers.empty());
  EXPECT_EQ(peers.compared_gpus, 32);
  ASSERT_EQ(peers.unchecked.size(), 1);
  EXPECT_EQ(peers.unchecked[0].why, "32 GPUs (n1 GPU 0, n1 GPU 1, n1 GPU 2, ...): no reading");
}

TEST_F(FleetPeersTest, BareProcessesAreComparedAsIfNoJobWereKnown) {
  std::vector<GpuPulse> gpus = busy("");
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    gpus[gpu].job = std::to_string(4000 + gpu);
    gpus[gpu].is_process = true;
  }
  gpus[3].readings.sm_clock_mhz = 1400;
  for (int pulse = 0; pulse < 6; ++pulse) {
    fleet.now += 10;
    fleet.hear(1, gpus);
  }
  const FleetPeers peers = pass_over(fleet).peers;
  ASSERT_EQ(peers.outliers.size(), 1);
  EXPECT_FALSE(peers.outliers[0].job);
}

TEST_F(FleetPeersTest, PrintsThroughTheViewsOfOneNode) {
  run("7", 1400);
  FleetPeers peers = pass_over(fleet).peers;
  peers.gpus = 40;
  peers.nodes = 5;
  const std::string text = render_peers_text(report_of(peers), Style());
  EXPECT_TRUE(text.starts_with("5 nodes: WARN (32 of 40 GPUs compared)\n")) << text;
  EXPECT_TRUE(contains(text, "GPU 3 of n2 runs 29% slower")) << text;
  peers.nodes = 1;
  EXPECT_TRUE(contains(render_peers_json(report_of(peers)), "sm_clock_mhz"));
  peers.outliers.at(0).gpus.clear();
  EXPECT_EQ(report_of(peers).unreadable.size(), 1);
}

TEST(PeerGatherer, KeepsJobsWholeAndCutsOnlyThoseTooLargeForABatch) {
  StagedFleet fleet(1500);
  for (int node = 1; node <= 1500; ++node) fleet.hear(node, busy(node <= 600 ? "large" : std::to_string(node % 9)));
  std::map<std::string, std::vector<std::size_t>> pieces;
  for (const auto& batch : batches_of(fleet)) {
    EXPECT_LE(batch.size(), PeerGatherer::kMostGpusInBatch);
    std::map<std::string, std::size_t> gpus;
    for (const PeerGpu& gpu : batch) ++gpus[*gpu.stints[0].job];
    for (const auto& [job, count] : gpus) pieces[job].push_back(count);
  }
  EXPECT_EQ(pieces.size(), 10);
  for (const auto& [job, counts] : pieces)
    EXPECT_EQ(counts, job == "large" ? std::vector<std::size_t>(2, 2400) : std::vector<std::size_t>{800}) << job;
}

TEST(PeerGatherer, OutlivesNodesThatChangeOrGoMeanwhile) {
  StagedFleet fleet(3);
  PeerGatherer gatherer;
  ASSERT_FALSE(gatherer.step(fleet.live, fleet.now));
  fleet.change(
      1, [](NodeProfile&) {}, Standing::forgotten);
  fleet.change(2, [](NodeProfile& node) { node.gpus.resize(2); });
  fleet.hear(2, std::vector<GpuPulse>(2));
  std::size_t gpus = 0;
  while (!gatherer.is_done()) gpus += gatherer.step(fleet.live, fleet.now).value_or(std::vector<PeerGpu>()).size();
  EXPECT_EQ(gpus, 8);
}

}  // namespace
}  // namespace gpuward::fleet
