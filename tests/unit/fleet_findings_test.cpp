#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "fleet/many_nodes.h"
#include "fleet/odd_nodes.h"
#include "fleet/silent_nodes.h"
#include "fleet/travelling_faults.h"
#include "staged_fleet.h"

namespace gpuward::fleet {
namespace {

using Lines = std::vector<std::string>;

constexpr Seconds kLong{86400};

Finding off_bus(const std::string& code = "xid:79") {
  return {.id = "gpu-off-bus",
          .severity = Severity::critical,
          .action = Action::reboot,
          .code = code,
          .summary = "GPU 0 fell off the bus"};
}

Lines summaries(const std::vector<FleetFinding>& findings) {
  Lines lines;
  for (const FleetFinding& each : findings)
    lines.push_back((each.node ? *each.node + ": " : "") + each.finding.summary);
  return lines;
}

Lines evidence(const FleetFinding& found) {
  Lines lines;
  for (const Evidence& each : found.finding.evidence) lines.push_back(each.text);
  return lines;
}

Lines silent(StagedFleet& fleet, Seconds sound_for = kLong) {
  if (const auto nodes = silent_nodes_if_changed(fleet.live, fleet.now, sound_for)) {
    std::vector<FleetFinding> findings;
    for (const SilentNode& node : *nodes) findings.push_back(finding_of(node));
    fleet.reconcile(kSilentFamily, findings);
  }
  EXPECT_FALSE(silent_nodes_if_changed(fleet.live, fleet.now, sound_for));
  Lines names;
  for (const FleetFinding& each : fleet.stored(kSilentFamily)) names.push_back(*each.node);
  return names;
}

TEST(SilentNodes, AreNamedAfterTheirPatienceUntilTheyReport) {
  StagedFleet fleet(2);
  fleet.now += 59;
  fleet.hear(1);
  EXPECT_EQ(silent(fleet), Lines());
  fleet.now += 2;
  EXPECT_EQ(silent(fleet), Lines{"n2"});
  fleet.hear(2);
  EXPECT_EQ(silent(fleet), Lines());
}

TEST(SilentNodes, AHubThatHasJustStartedNeitherNamesNorClears) {
  StagedFleet before(2);
  before.now += 61;
  before.hear(1);
  ASSERT_EQ(silent(before), Lines{"n2"});
  StagedFleet fleet(0);
  fleet.now = before.now + 600;
  FleetIncident known = before.live.incidents().at(1);
  known.id = 100;
  fleet.live.apply({.members = {before.live.node("n1")->member, before.live.node("n2")->member}, .incidents = {known}});
  EXPECT_EQ(silent(fleet, Seconds(59)), Lines{"n2"});
  EXPECT_EQ(silent(fleet, Seconds(61)), (Lines{"n1", "n2"}));
}

TEST(SilentNodes, RevokedAndNewAndRebootingNodesAreLetBe) {
  StagedFleet fleet(2);
  fleet.change(
      1, [](NodeProfile&) {}, Standing::revoked);
  fleet.change(2, [](NodeProfile& node) { node.life_cycle = {.phase = Phase::remedy}; });
  fleet.now += 1700;
  fleet.live.apply({.members = {{.name = "n3",
                                 .joined_at = static_cast<std::int64_t>(fleet.now),
                                 .profile = std::make_shared<NodeProfile>()}}});
  EXPECT_EQ(silent(fleet), Lines());
  fleet.now += 101;
  EXPECT_EQ(silent(fleet), (Lines{"n2", "n3"}));
}

std::vector<FleetFinding> fold(StagedFleet& fleet) {
  if (const auto waves = waves_if_changed(fleet.live)) {
    std::vector<FleetFinding> findings;
    for (const Wave& wave : *waves) findings.push_back(finding_of(wave, facts_of(fleet.live, fleet.now)));
    fleet.reconcile(kManyFamily, findings);
    EXPECT_FALSE(waves_if_changed(fleet.live));
  }
  return fleet.stored(kManyFamily);
}

TEST(ManyNodes, ThreeOfFourAreOneIncidentThatSaysWhatTheyShare) {
  StagedFleet fleet(4);
  for (const int node : {1, 2, 3}) {
    EXPECT_TRUE(fold(fleet).empty());
    fleet.change(node, [](NodeProfile& profile) { profile.driver = "570.1"; });
    fleet.hear(node, std::vector<GpuPulse>(8, {.job = "77"}));
    fleet.open(node, off_bus());
    fleet.now += 100;
  }
  const auto wholes = fold(fleet);
  ASSERT_EQ(summaries(wholes), Lines{"3 nodes met gpu-off-bus (xid:79) within minutes of each other: n[1-3]"});
  EXPECT_EQ(wholes[0].finding.severity, Severity::critical);
  EXPECT_EQ(evidence(wholes[0]),
            (Lines{"all of them ran job 77, against 0 of 1 other node",
                   "all of them run driver 570.1, against 0 of 1 other node", "GPU 0 fell off the bus"}));
  EXPECT_EQ(fleet.live.incidents().at(2).part_of, 4);
}

TEST(ManyNodes, OtherCodesOneNodeAndSlowSuccessionAreNoWave) {
  StagedFleet fleet(8);
  for (const int node : {1, 2, 3}) fleet.open(node, off_bus(fmt::format("xid:{}", node)));
  for (int gpu = 0; gpu < 8; ++gpu) fleet.open(4, off_bus("xid:4"));
  for (const int node : {5, 6, 7, 8}) {
    fleet.open(node, off_bus());
    fleet.now += 151;
  }
  EXPECT_TRUE(fold(fleet).empty());
}

TEST(ManyNodes, KeepsItsKeyAsItGrowsAndItsPartsUntilMostHaveRecovered) {
  StagedFleet fleet(40);
  std::vector<std::int64_t> parts;
  for (const int node : {1, 2, 3}) parts.push_back(fleet.open(node, off_bus()));
  const std::string key = fold(fleet).at(0).key;
  for (int node = 4; node <= 10; ++node) {
    fleet.now += 200;
    parts.push_back(fleet.open(node, off_bus()));
    fold(fleet);
  }
  fleet.now += 301;
  const std::int64_t late = fleet.open(11, off_bus());
  for (std::size_t recovered = 0; recovered < 8; ++recovered) {
    const auto wholes = fold(fleet);
    ASSERT_EQ(wholes.size(), 1);
    EXPECT_EQ(wholes[0].key, key);
    EXPECT_EQ(wholes[0].nodes.size(), 10);
    fleet.clear(parts[recovered]);
  }
  EXPECT_FALSE(fleet.live.incidents().at(late).part_of);
  // The two that are left and the late one span more than a wave.
  EXPECT_TRUE(fold(fleet).empty());
}

TEST(ManyNodes, AWholeFleetThatFallsSilentIsOneWarning) {
  StagedFleet fleet(1200);
  fleet.now += 61;
  silent(fleet);
  const auto wholes = fold(fleet);
  ASSERT_EQ(summaries(wholes), Lines{"1200 nodes stopped reporting within minutes of each other: n[1-1200]"});
  EXPECT_EQ(wholes[0].finding.severity, Severity::warning);
  EXPECT_EQ(wholes[0].nodes.size(), kMostListedNodes);
}

TEST(ManyNodes, ThirtyOfTenThousandCountAndTheirTrickleDoesNot) {
  StagedFleet fleet(10'000);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  // A tenth of the nodes in one day, all with one code.
  for (int fault = 0; fault < 1000; ++fault) {
    fleet.now -= 86.4 * std::log1p(-static_cast<double>(random() >> 11) * 0x1p-53);
    fleet.open(1 + 10 * fault, off_bus());
  }
  EXPECT_TRUE(fold(fleet).empty());
  fleet.now += 1000;
  for (int node = 1; node <= 30; ++node) fleet.open(node, off_bus());
  EXPECT_EQ(summaries(fold(fleet)), Lines{"30 nodes met gpu-off-bus (xid:79) within minutes of each other: n[1-30]"});
}

std::vector<FleetFinding> odd(StagedFleet& fleet) {
  const auto findings = find_odd_nodes(facts_of(fleet.live, fleet.now), fleet.stored(kOddFamily));
  fleet.reconcile(kOddFamily, findings);
  EXPECT_TRUE(are_stored(findings, open_incidents_in(fleet.live, kOddFamily)));
  return findings;
}

void upgrade(NodeProfile& node) {
  node.driver = "570.1";
}

TEST(OddNodes, EachTraitIsNamedAgainstThreeOfFour) {
  StagedFleet fleet(4);
  EXPECT_TRUE(odd(fleet).empty());
  fleet.change(1, upgrade);
  fleet.change(2, [](NodeProfile& node) { node.gpus[5].vbios = "96.00.30"; });
  fleet.change(3, [](NodeProfile& node) { node.gpus[2].nvlinks_up = 9; });
  const auto findings = odd(fleet);
  ASSERT_EQ(
      summaries(findings),
      (Lines{
          "n1: The node has driver 570.1, and most of its kind have driver 550.54.15",
          "n2: The node has VBIOS 96.00.30 and 96.00.74, and most of its kind have VBIOS 96.00.74",
          "n3: The node has 9 NVLinks up on 1 GPU and 18 on 7, and most of its kind have 18 NVLinks up on each GPU"}));
  EXPECT_EQ(evidence(findings[1]), (Lines{"3 of the 4 nodes with 8 x NVIDIA H100 have VBIOS 96.00.74", "it is GPU 5"}));
}

TEST(OddNodes, ARolloutIsOneIncidentAtEachEndAndNoneInTheMiddle) {
  StagedFleet fleet(100);
  std::set<std::string> keys;
  for (int node = 1; node <= 100; ++node) {
    fleet.change(node, upgrade);
    const auto findings = odd(fleet);
    ASSERT_EQ(findings.size(), node <= 40 || (node >= 75 && node < 100) ? 1 : 0) << node;
    if (!findings.empty()) keys.insert(findings[0].key);
  }
  EXPECT_EQ(keys.size(), 2);
}

TEST(OddNodes, OnlyLikeNodesAreCompared) {
  StagedFleet fleet(20);
  for (const int node : {1, 2, 3}) fleet.change(node, upgrade);
  fleet.change(1, [](NodeProfile& node) { node.cluster = "test"; });
  fleet.change(2, [](NodeProfile& node) { node.gpus.resize(4); });
  fleet.change(3, [](NodeProfile& node) {
    for (GpuProfile& gpu : node.gpus) gpu.name = "NVIDIA L40S";
  });
  EXPECT_EQ(summaries(odd(fleet)), Lines());
}

TEST(OddNodes, LinksThatAreExplainedOrMoreOrUnknownAreLetBe) {
  StagedFleet fleet(20);
  // By design, in every node.
  for (int node = 1; node <= 20; ++node) fleet.change(node, [](NodeProfile& each) { each.gpus[7].nvlinks_up = 0; });
  fleet.change(1, [](NodeProfile& node) { node.gpus[7].nvlinks_up = 18; });
  fleet.change(2, [](NodeProfile& node) { node.gpus[0].nvlinks_up.reset(); });
  for (const int node : {3, 4}) fleet.change(node, [](NodeProfile& each) { each.gpus[0].nvlinks_up = 0; });
  fleet.change(3, [](NodeProfile& node) { node.gpus[0].is_divided = true; });
  const std::int64_t own = fleet.open(4, {.id = "nvlink-down", .severity = Severity::warning});
  EXPECT_EQ(summaries(odd(fleet)), Lines());
  fleet.clear(own);
  EXPECT_EQ(odd(fleet).at(0).node, "n4");
}

TEST(OddNodes, SilenceNeitherOpensNorClears) {
  StagedFleet fleet(4);
  fleet.change(1, upgrade);
  fleet.now += 61;
  EXPECT_TRUE(odd(fleet).empty());
  fleet.hear(1);
  EXPECT_EQ(odd(fleet).size(), 1);
  fleet.now += 61;
  EXPECT_EQ(odd(fleet).size(), 1);
}

TEST(TravellingFaults, TakeHardwareFaultsOfItsOwnInTwoNodes) {
  const Stay stay{.node = "n3", .gpu = {.index = 4, .uuid = "GPU-a", .serial = "165"}};
  const FleetIncident first{.id = 1, .node = "n1", .finding = off_bus()};
  const FleetIncident second{.id = 2, .node = "n2", .finding = off_bus()};
  const auto found = find_travelling_fault(stay, std::array{second, first});
  ASSERT_TRUE(found);
  EXPECT_EQ(summaries({*found}), Lines{"n3: GPU 4 (serial 165) has had hardware faults in 2 nodes: n1, n2"});
  EXPECT_EQ(found->finding.uuid, "GPU-a");
  EXPECT_EQ(found->finding.severity, Severity::warning);

  EXPECT_FALSE(find_travelling_fault(stay, std::array{first, first}));
  EXPECT_FALSE(find_travelling_fault({.node = "n3", .gpu = stay.gpu, .left_at = 5}, std::array{first, second}));
  FleetIncident shared = second;
  shared.part_of = 9;
  EXPECT_FALSE(find_travelling_fault(stay, std::array{first, shared}));
  FleetIncident of_a_program = second;
  of_a_program.finding.action = Action::check_application;
  EXPECT_FALSE(find_travelling_fault(stay, std::array{first, of_a_program}));
}

}  // namespace
}  // namespace gpuward::fleet
