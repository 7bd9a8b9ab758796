#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "fleet/job_identity.h"
#include "fleet/whole_job.h"
#include "usage/figures.h"
#include "views/job_views.h"

namespace gpuward::fleet {
namespace {

constexpr double kStart = 1'800'000'000;
constexpr double kLength = 3200;

Workload pod(const std::string& name, const Text& owner) {
  return {
      .ref = {WorkloadKind::pod, "ml/" + name}, .unique_id = name, .name = name, .name_space = "ml", .owner = owner};
}

TEST(JobIdentity, SlurmJobsAreOneAcrossNodesButNotClustersOrRestarts) {
  const Workload job{.ref = {WorkloadKind::slurm, "7"}};
  EXPECT_EQ(job_key(job, "n1", "a"), job_key({.ref = job.ref, .restarts = 0}, "n2", "a"));
  EXPECT_NE(job_key(job, "n1", "a"), job_key(job, "n1", "b"));
  EXPECT_NE(job_key(job, "n1", "a"), job_key({.ref = job.ref, .restarts = 1}, "n1", "a"));
  for (const WorkloadKind kind : {WorkloadKind::docker, WorkloadKind::process})
    EXPECT_NE(job_key({.ref = {kind, "7"}}, "n1", {}), job_key({.ref = {kind, "7"}}, "n2", {}));
}

TEST(JobIdentity, PodsOfABatchOwnerAreOneJobAndReplicasAreNot) {
  for (const char* owner : {"Job/train", "PyTorchJob/train", "StatefulSet/train"}) {
    EXPECT_EQ(job_key(pod("a", owner), "n1", {}), job_key(pod("b", owner), "n2", {}));
    EXPECT_EQ(whole_of(pod("a", owner)), whole_of(pod("b", owner)));
    EXPECT_EQ(whole_of(pod("a", owner)).ref.id, "ml/train");
  }
  for (const Text& owner : {Text("Deployment/web"), Text("DaemonSet/web"), Text()}) {
    EXPECT_NE(job_key(pod("a", owner), "n1", {}), job_key(pod("b", owner), "n1", {}));
    EXPECT_EQ(whole_of(pod("a", owner)), pod("a", owner));
  }
}

Strike strike(double before_end, Strike::Blame blame, const std::string& summary = "GPU 0 fell off the bus") {
  return {.at = kStart + kLength - before_end, .finding = "gpu-off-bus", .blame = blame, .summary = summary};
}

TEST(JobIdentity, FailureIsToldByTheOutcomeOrByAStrikeAtTheEnd) {
  const auto failed = [](const char* outcome, std::vector<Strike> strikes = {}) {
    return has_failed({.workload = {.outcome = outcome}, .ended_at = kStart + kLength, .strikes = std::move(strikes)});
  };
  for (const char* outcome : {"COMPLETED", "Succeeded", "exit code 0"}) EXPECT_EQ(failed(outcome), false) << outcome;
  for (const char* outcome : {"FAILED", "NODE_FAIL", "Failed", "Error (exit code 1)", "exit code 139"})
    EXPECT_EQ(failed(outcome), true) << outcome;
  for (const char* outcome : {"", "CANCELLED by 1000", "TIMEOUT", "OUT_OF_MEMORY", "PREEMPTED", "Deleted", "Evicted",
                              "OOMKilled (exit code 1)", "exit code 143"})
    EXPECT_EQ(failed(outcome), std::nullopt) << outcome;
  EXPECT_EQ(failed("CANCELLED", {strike(30, Strike::Blame::hardware)}), true);
  EXPECT_EQ(failed("CANCELLED", {strike(3000, Strike::Blame::hardware)}), std::nullopt);
  EXPECT_EQ(failed("COMPLETED", {strike(30, Strike::Blame::hardware)}), false);
  EXPECT_EQ(has_failed({.workload = {.outcome = "FAILED"}}), std::nullopt);
}

Total steady(double value, double seconds = kLength) {
  return {value * seconds, seconds};
}

std::vector<JobRecord> job_on(int nodes, int gpus = 4) {
  std::vector<JobRecord> parts;
  for (int node = 1; node <= nodes; ++node) {
    JobRecord part{.workload = {.ref = {WorkloadKind::slurm, "7"}, .user = "ada", .nodes = nodes},
                   .node = fmt::format("n{}", node),
                   .started_at = kStart,
                   .ended_at = kStart + kLength,
                   .timeline = {128, {25, {.utilization = steady(0.9, 128)}}}};
    for (int gpu = 0; gpu < gpus; ++gpu) {
      part.devices.push_back({.device = {.uuid = fmt::format("GPU-{}-{}", node, gpu), .index = gpu, .model = "H100"},
                              .held_s = kLength,
                              .gpu_s = kLength,
                              .observed_s = kLength,
                              .occupied_s = kLength,
                              .idle = steady(0.1),
                              .totals = {.utilization = steady(0.9),
                                         .power_w = steady(600),
                                         .throttled = steady(0),
                                         .sm_clock_mhz = steady(1980 - gpu)},
                              .whole_utilization = steady(0.9),
                              .peak_utilization = 1});
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

FleetJob whole(std::vector<JobRecord> parts, Flag failed = false) {
  return whole_job({.job = {.started_at = kStart, .ended_at = kStart + kLength}, .has_failed = failed},
                   std::move(parts));
}

TEST(WholeJob, NumbersItsDevicesThroughItsNodesAndRendersAsOneJob) {
  auto parts = job_on(10);
  parts[4].devices[0].idle = steady(0.5);
  std::ranges::reverse(parts);
  const FleetJob job = whole(parts);
  EXPECT_EQ(job.parts.at(0).node, "n5");
  ASSERT_EQ(job.places.size(), 40);
  EXPECT_EQ(job.record.devices[39].device.number(), "39");
  EXPECT_EQ(job.record.devices[39].device.uuid, "GPU-10-3");
  EXPECT_EQ(job.places[39].node, "n10");
  EXPECT_EQ(job.places[39].number, "3");
  EXPECT_TRUE(job.diagnoses.empty());
  const std::string text = render_job_text({.record = job.record}, Style());
  EXPECT_TRUE(contains(text, "ada, on n[1-10]\n")) << text;
  EXPECT_TRUE(contains(text, "35.6 GPU-hours")) << text;
}

TEST(WholeJob, AlignsTimelinesThatBeginAtDifferentTimes) {
  auto parts = job_on(2);
  parts[1].started_at += 1600;
  parts[1].timeline = {64, {25, {.utilization = steady(0.1, 64)}}};
  const Timeline timeline = whole(parts).record.timeline;
  ASSERT_EQ(timeline.spans.size(), 25);
  EXPECT_NEAR(*timeline.spans[11].utilization.mean(), 0.9, 1e-9);
  EXPECT_NEAR(timeline.spans[12].utilization.seconds, 128 + 64, 1e-6);
  EXPECT_NEAR(*timeline.spans[24].utilization.mean(), 0.5, 1e-9);
}

TEST(WholeJob, RunsWhileAnyPartDoesAndTakesTheOutcomeOfTheFirstToFail) {
  auto parts = job_on(3);
  parts[0].workload.outcome = "Succeeded";
  parts[1].workload.outcome = "Error (exit code 1)";
  parts[2].workload.outcome = "Error (exit code 2)";
  parts[2].ended_at = kStart + 100;
  EXPECT_EQ(whole(parts).record.workload.outcome, "Error (exit code 2)");
  parts[1].ended_at.reset();
  EXPECT_FALSE(whole(parts).record.ended_at);
}

TEST(WholeJob, AVeryLargeOneKeepsItsTotalsAndSaysEachThingOnce) {
  auto parts = job_on(2100, 2);
  for (JobRecord& part : parts) part.devices[1].totals.throttled = steady(0.5);
  const FleetJob job = whole(parts);
  EXPECT_EQ(job.parts.size(), 2000);
  EXPECT_EQ(job.record.devices.size(), 2100);
  EXPECT_FALSE(job.places.at(0).number);
  EXPECT_DOUBLE_EQ(*row_of(job.record).energy_j, 4200 * 600 * kLength);
  ASSERT_EQ(job.diagnoses.size(), 1);
  EXPECT_EQ(job.diagnoses[0].evidence.size(), 9);
  EXPECT_EQ(job.diagnoses[0].evidence[0], "on 2100 of 2100 nodes: n[1-2100]");
  EXPECT_TRUE(job.diagnoses[0].evidence[1].starts_with("n1: GPU 1: slowed"));
}

TEST(WholeJob, AnIdleNodeIsSomeUnusedGpusAndNotTheSlowest) {
  auto parts = job_on(3);
  for (DeviceUse& use : parts[2].devices) {
    use.totals = {.utilization = steady(0), .sm_clock_mhz = steady(345)};
    use.peak_utilization = 0;
  }
  const FleetJob job = whole(parts);
  ASSERT_EQ(job.diagnoses.size(), 1);
  EXPECT_EQ(job.diagnoses[0].summary, "It used 8 of its 12 GPUs");
  EXPECT_EQ(job.diagnoses[0].evidence[0], "on 1 of 3 nodes: n3");
  EXPECT_FALSE(job.slowest_gpu->stands_out);
}

TEST(WholeJob, TheSlowestGpuStandsOutOnlyIfItIsClearlySlower) {
  auto parts = job_on(4);
  GpuMeasures<Total>& totals = parts[2].devices[1].totals;
  totals.sm_clock_mhz = steady(1900);
  EXPECT_EQ(whole(parts).slowest_gpu->summary,
            "No GPU stands out; the lowest clock was that of GPU 1 of n3: 1900 MHz against 1978 MHz");
  totals.throttled = steady(0.4);
  EXPECT_EQ(
      whole(parts).slowest_gpu->summary,
      "GPU 1 of n3 ran 4% slower than the job's others: 1900 MHz against 1978 MHz, and was throttled 40% of the time");
  totals.throttled = steady(0);
  totals.sm_clock_mhz = steady(1500);
  EXPECT_TRUE(whole(parts).slowest_gpu->stands_out);
  parts[2].devices[1].device.model = "A100";
  EXPECT_FALSE(whole(parts).slowest_gpu->stands_out);
  EXPECT_FALSE(whole(job_on(1, 1)).slowest_gpu);
}

TEST(WholeJob, IsEndedByTheFirstHardwareFaultNearItsEndElseByItsOwn) {
  auto parts = job_on(4);
  parts[0].strikes = {strike(2000, Strike::Blame::hardware), strike(5, Strike::Blame::none)};
  EXPECT_FALSE(whole(parts, true).ended_by);
  parts[1].strikes = {strike(700, Strike::Blame::program, "Xid 13")};
  EXPECT_EQ(whole(parts, true).ended_by->summary, "A fault of its own program on n2 ended it: Xid 13");
  parts[2].strikes = {strike(590, Strike::Blame::hardware)};
  parts[3].strikes = {strike(600, Strike::Blame::hardware)};
  EXPECT_EQ(whole(parts, true).ended_by->summary, "A hardware fault on n4 ended it: GPU 0 fell off the bus");
  EXPECT_FALSE(whole(parts, false).ended_by);
  EXPECT_FALSE(whole(parts, std::nullopt).ended_by);
}

TEST(WholeJob, BearsNoPartsAndAbsurdTimes) {
  EXPECT_TRUE(whole({}).parts.empty());
  for (const double odd : {0.0, -1e300, 1e300, 1e-300}) {
    auto parts = job_on(3);
    parts[0].started_at = odd;
    parts[1].ended_at = odd;
    parts[2].timeline.span_s = odd;
    EXPECT_LE(whole(parts).record.timeline.spans.size(), 32);
  }
}

}  // namespace
}  // namespace gpuward::fleet
