#include <gtest/gtest.h>

#include "base/text.h"
#include "simulated_cluster.h"

namespace gpuward::simulated {
namespace {

using Levels = std::vector<std::int64_t>;
using Remedies = std::vector<Remedy>;

class LifeCycleTest : public testing::Test {
 protected:
  void suffer_curable() { node.suffer(defect(Action::reset_gpu, Remedy::reset_gpu)); }
  void suffer_incurable(double logged_at = 5000) { node.suffer(defect(Action::reboot, {}, "a", logged_at)); }
  void request_test(std::int64_t level) { node.set_reason(Mark{"new cable", Tag::test_requested, level}.reason()); }

  // Leaves the order for the test undone.
  Order begin_test() {
    for (int move = 0; move < 100 && node.order.value_or(Order{}).kind != Order::Kind::test; ++move) cluster.move(node);
    Order order = std::exchange(node.order, {}).value_or(Order{});
    EXPECT_EQ(order.kind, Order::Kind::test);
    return order;
  }

  Cluster cluster;
  Node& node = cluster.nodes[0];
};

TEST_F(LifeCycleTest, WaitsForJobsThenResetsTestsAndResumes) {
  node.shown.is_busy = true;
  suffer_curable();
  cluster.run(86400);
  EXPECT_EQ(node.shown.reason, "gpuward: xid:119 GPU3 firmware-fault, action reset-gpu [draining]");
  EXPECT_TRUE(node.remedies.empty());

  node.shown.is_busy = false;
  cluster.run();
  EXPECT_EQ(node.remedies, Remedies{Remedy::reset_gpu});
  EXPECT_EQ(node.tests, Levels{2});
  EXPECT_FALSE(node.shown.is_out);
  EXPECT_EQ(node.steps.back().cause, "back in service");
}

TEST_F(LifeCycleTest, TriesEachRemedyOnceThenHolds) {
  cluster.policy.commands = {{.actions = {Action::reset_gpu}}};
  node.suffer(defect(Action::reset_gpu, {}));
  cluster.run(7200);
  EXPECT_EQ(node.remedies, (Remedies{Remedy::command, Remedy::reset_gpu, Remedy::reset_all, Remedy::reboot}));
  EXPECT_TRUE(node.shown.reason.ends_with("no remedy has cured it [held]")) << node.shown.reason;
  EXPECT_TRUE(node.steps.back().needs_a_person);
}

TEST_F(LifeCycleTest, HoldsANodeWhoseTestFailsOrCannotRun) {
  for (const auto end : {WorkResult::End::failed, WorkResult::End::not_run}) {
    node = Cluster().nodes[0];
    node.test_end = end;
    suffer_curable();
    cluster.run(7200);
    EXPECT_TRUE(node.has_tag(Tag::held));
    EXPECT_EQ(node.tests.size(), end == WorkResult::End::failed ? 1U : 3U);
  }
}

TEST_F(LifeCycleTest, ARepeatOffenderGetsADeeperTestThenIsHeld) {
  for (int day = 0; day < 3; ++day) {
    suffer_curable();
    cluster.run();
    cluster.now += 86400;
  }
  EXPECT_EQ(node.tests, (Levels{2, 3}));
  EXPECT_TRUE(node.shown.reason.ends_with("drain 3 in 7 days; it is a repeat offender [held]")) << node.shown.reason;
}

TEST_F(LifeCycleTest, DrainsOutsideTheWindowAreForgiven) {
  for (int week = 0; week < 3; ++week) {
    suffer_curable();
    cluster.run();
    cluster.now += 7 * 86400;
  }
  EXPECT_EQ(node.tests, (Levels{2, 2, 2}));
}

TEST_F(LifeCycleTest, AResumeByHandWaivesTheSameEvidenceButNotNew) {
  const auto is_drained_after = [&](const auto& event) {
    node = Cluster().nodes[0];
    suffer_incurable();
    cluster.run();
    EXPECT_TRUE(node.has_tag(Tag::held));
    node.resume();
    cluster.run();
    event();
    cluster.run();
    return node.shown.is_out;
  };
  EXPECT_FALSE(is_drained_after([&] { node.restart(); }));
  EXPECT_TRUE(is_drained_after([&] { suffer_incurable(5001); }));
  EXPECT_TRUE(is_drained_after([&] { node.suffer(defect(Action::reboot, {}, "another GPU", 10)); }));
  EXPECT_TRUE(is_drained_after([&] { node.reboot(); }));
  EXPECT_TRUE(is_drained_after([&] {
    node.defects.clear();
    cluster.run();
    suffer_incurable();
  }));
}

TEST_F(LifeCycleTest, AWaiverOfBrokenHardwareOutlivesAReboot) {
  node.suffer(defect(Action::service_hardware, {}));
  cluster.run();
  node.resume();
  node.reboot();
  cluster.run();
  EXPECT_FALSE(node.shown.is_out);
}

TEST_F(LifeCycleTest, AFaultAfterARebootAndResumeByHandIsNewEvidence) {
  suffer_incurable(5000);
  cluster.run();
  node.reboot();
  node.resume();
  suffer_incurable(60);  // an earlier uptime, in a later boot
  cluster.run();
  EXPECT_TRUE(node.shown.is_out);
}

TEST_F(LifeCycleTest, ReportModeSaysSoOnce) {
  cluster.policy.mode = Mode::report;
  suffer_curable();
  cluster.run();
  ASSERT_EQ(node.steps.size(), 1U);
  EXPECT_TRUE(node.steps[0].cause.ends_with("the mode is report"));
}

TEST_F(LifeCycleTest, DrainModeStopsWorkThatFullModeBegan) {
  suffer_curable();
  cluster.run(600, Phase::remedy);
  cluster.policy.mode = Mode::drain;
  cluster.run();
  EXPECT_TRUE(node.remedies.empty());
  EXPECT_TRUE(node.has_tag(Tag::held));
}

TEST_F(LifeCycleTest, AFaultThatComesAndGoesDuringTheTestHoldsTheNode) {
  suffer_curable();
  const Order test = begin_test();
  conclude_work(node.stored, test, {}, cluster.now);
  node.suffer(defect(Action::reboot, {}, "another GPU"));
  cluster.run(10);
  node.defects.clear();
  cluster.run();
  EXPECT_TRUE(node.has_tag(Tag::held));
}

TEST_F(LifeCycleTest, AnUnreadableBootIdIsNoReboot) {
  node.suffer(defect(Action::reboot, Remedy::reboot));
  cluster.run(600, Phase::remedy);
  const Situation seen{.now = cluster.now, .faults = {node.defects[0].fault}, .node = node.shown};
  EXPECT_EQ(advance(node.stored, seen, cluster.policy).order.value_or(Order{}).remedy, Remedy::reboot);
}

TEST_F(LifeCycleTest, ANodeWhoseDaemonNeverReportsAfterARebootIsHeld) {
  LifeCycle state{.phase = Phase::returning, .daemon_started_at = 100, .daemon_boot_id = "old", .has_passed = true};
  Situation seen{
      .boot_id = "new", .node = {.is_out = true, .mark = Mark{"xid:79", Tag::testing}}, .daemon_started_at = 100};
  cluster.policy.mode = Mode::full;
  EXPECT_FALSE(advance(state, seen, cluster.policy).order);

  LifeCycle reported = state;
  seen.daemon_started_at = 200;
  EXPECT_EQ(advance(reported, seen, cluster.policy).order.value_or(Order{}).kind, Order::Kind::resume);

  seen.daemon_started_at = 100;
  seen.now = cluster.policy.patience.count();
  advance(state, seen, cluster.policy);
  EXPECT_EQ(state.note, "the scheduler has not heard from it since its reboot");
}

TEST_F(LifeCycleTest, ANodeWithoutADiskRebootsOnlyOnce) {
  suffer_incurable();
  for (int boot = 0; boot < 5; ++boot) {
    for (int move = 0; move < 50 && !node.shown.is_rebooting; ++move) cluster.move(node);
    node.reboot();
    node.stored = {};
  }
  EXPECT_EQ(node.remedies, Remedies{Remedy::reboot});
  EXPECT_TRUE(node.has_tag(Tag::held));
}

TEST_F(LifeCycleTest, ANodeWithoutADiskDoesNotRepeatATestThatCrashedIt) {
  for (const bool is_requested : {false, true}) {
    node = Cluster().nodes[0];
    is_requested ? request_test(3) : suffer_curable();
    begin_test();
    node.reboot();
    node.stored = {};
    cluster.run();
    EXPECT_TRUE(node.tests.empty());
    EXPECT_TRUE(node.has_tag(is_requested ? Tag::test_failed : Tag::held)) << node.shown.reason;
  }
}

TEST_F(LifeCycleTest, ARequestedTestRunsInAnyModeAndThroughAFreeze) {
  cluster.policy.mode = Mode::report;
  cluster.is_frozen = node.shown.is_busy = true;
  request_test(3);
  cluster.run();
  EXPECT_EQ(node.shown.reason, "gpuward: new cable [test-running 3]");
  EXPECT_TRUE(node.tests.empty());

  node.shown.is_busy = false;
  cluster.run();
  EXPECT_EQ(node.tests, Levels{3});
  EXPECT_FALSE(node.shown.is_out);
  EXPECT_TRUE(node.stored.drained_at.empty());
}

TEST_F(LifeCycleTest, ARequestedTestThatFailsStaysOutUntilAskedAgain) {
  node.test_end = WorkResult::End::failed;
  request_test(1);
  cluster.run();
  EXPECT_TRUE(node.has_tag(Tag::test_failed));

  node.test_end = WorkResult::End::done;
  request_test(2);
  cluster.run();
  EXPECT_EQ(node.tests, (Levels{1, 2}));
  EXPECT_FALSE(node.shown.is_out);
}

TEST_F(LifeCycleTest, ARequestedTestDoesNotReturnANodeWithAFault) {
  suffer_incurable();
  request_test(2);
  cluster.run();
  EXPECT_TRUE(node.has_tag(Tag::test_failed));
  EXPECT_TRUE(contains(node.shown.reason, "it still has xid:119"));
}

TEST_F(LifeCycleTest, AnOldTestDoesNotAnswerANewRequest) {
  suffer_curable();
  const Order old_test = begin_test();
  request_test(3);
  cluster.run(10);
  conclude_work(node.stored, old_test, {}, cluster.now);
  cluster.run();
  EXPECT_EQ(node.tests, Levels{3});
}

}  // namespace
}  // namespace gpuward::simulated
