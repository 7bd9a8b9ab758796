#include <algorithm>
#include <random>

#include "hub_store_rig.h"

namespace gpuward::fleet {
namespace {

std::string ids(const std::vector<FleetJobRow>& rows) {
  std::string text;
  for (const FleetJobRow& row : rows) text += (text.empty() ? "" : " ") + row.job.workload.ref.id;
  return text;
}

JobRecord with_outcome(JobRecord record, const char* outcome) {
  record.workload.outcome = outcome;
  return record;
}

TEST_P(HubStoreTest, AJobIsTheSumOfItsPartsEachCountedOnce) {
  const auto only = [&] {
    const FleetJobList list = must(store->jobs({}, {}));
    EXPECT_EQ(list.total.jobs, 1);
    return list.jobs.at(0);
  };
  const JobRecord first = job_part("7", 1000, 1100, 1);
  JobRecord step = job_part("7.0", 1000, 1100);
  step.workload.is_step = true;
  record("gpu9", {{.job = first}, {.job = first}, {.job = running(job_part("7", 1000, 1050))}, {.job = step}});
  record("gpu10", {{.job = running(job_part("7", 1000, 1200))}});
  const FleetJobRow early = only();
  EXPECT_TRUE(!early.job.ended_at && !early.has_failed && early.job.gpu_s == 300 && early.job.elapsed_s == 200);

  record("gpu10", {{.job = with_outcome(job_part("7", 1000, 1300, 0.2), "FAILED")}});
  const FleetJobRow row = only();
  EXPECT_TRUE(row.number == early.number && row.node_count == 2 && row.has_failed == true);
  EXPECT_EQ(row.nodes, "gpu[9-10]");
  EXPECT_TRUE(row.job.ended_at == 1300 && row.job.gpus == 2 && row.job.gpu_s == 400 && row.job.energy_j == 40000);
  EXPECT_TRUE(row.job.wasted_s == 240 && row.job.utilization == 0.4 && !row.job.sm_activity);
  EXPECT_EQ(row.job.workload.outcome, "FAILED");

  std::map<Text, Decimal> ends;
  EXPECT_TRUE(must(store->job(row.number, [&](const JobRecord& part) { ends[part.node] = part.ended_at; })));
  EXPECT_EQ(ends, (std::map<Text, Decimal>{{"gpu9", 1100}, {"gpu10", 1300}}));
  EXPECT_FALSE(must(store->job(row.number + 1, [](const JobRecord&) { FAIL(); })));

  record("gpu9", {{.job = with_outcome(job_part("8", 0, 1400), "COMPLETED")}, {.job = job_part("9", 0, 1500)}});
  record("ahead", {{.job = with_outcome(job_part("10", 0, 1e10), "FAILED")}});
  const auto known = must(store->job_ends(1300, 10));
  ASSERT_EQ(known.size(), 3);
  EXPECT_TRUE(known[0].id == "8" && !known[0].has_failed && known[0].user == "ada" && known[2].has_failed);
  EXPECT_EQ(must(store->job_ends(1301, 10)).size(), 1);
}

TEST_P(HubStoreTest, PartsMakeTheSameRunsInWhateverOrderTheyCome) {
  // Each of the first four comes near only to its neighbours.
  std::array starts = {0, 400, 800, 1200, 5000, 5100};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  for (int round = 0; round < 12; ++round) {
    std::shuffle(starts.begin(), starts.end(), random);
    const std::string id = std::to_string(round);
    const auto send = [&](HubWriter& writer, int start) {
      take(writer, fmt::format("n{}", start), {}, {{.job = job_part(id, start, start + 300)}});
    };
    write([&](HubWriter& writer) {
      for (int i = 0; i < round % 6; ++i) send(writer, starts.at(i));
    });
    for (int i = round % 6; i < 6; ++i) write([&](HubWriter& writer) { send(writer, starts.at(i)); });
    const auto runs = must(store->jobs({.id = id}, {})).jobs;
    ASSERT_EQ(runs.size(), 2);
    EXPECT_TRUE(runs[0].node_count == 4 && runs[0].job.ended_at == 1500 && runs[0].job.gpu_s == 1200);
    EXPECT_EQ(must(store->jobs({.id = id + "@2"}, {})).jobs.at(0).job.started_at, 5000);
    EXPECT_TRUE(must(store->jobs({.id = id + "@3"}, {})).jobs.empty());
    for (const std::int64_t offset : {0, 1}) {
      const FleetJobList page = must(store->jobs({.id = id, .limit = 1, .offset = offset}, {}));
      EXPECT_TRUE(page.total.jobs == 2 && page.jobs.size() == 1 && page.jobs[0].number == runs[offset].number);
    }
    EXPECT_TRUE(must(store->jobs({.id = id, .offset = 9}, {})).jobs.empty());
  }
  EXPECT_EQ(must(store->jobs({}, {})).total.jobs, 24);
}

TEST_P(HubStoreTest, ClustersKeepTheirJobsApartAndAPodJoinsItsOwnerWhenThatIsKnown) {
  report("a", {.cluster = "east"});
  report("b", {.cluster = "west"});
  for (const char* node : {"a", "b"}) record(node, {{.job = job_part("7", 0, 100)}});
  EXPECT_EQ(must(store->jobs({.id = "7"}, {})).jobs.at(1).cluster, "west");

  JobRecord pod = running(job_part("ml/train-0", 0, 100));
  pod.workload.ref.kind = WorkloadKind::pod;
  pod.workload.name_space = "ml";
  record("c", {{.job = pod}});
  pod.workload.owner = "Job/train";
  record("c", {{.job = pod}});
  pod.workload.ref.id = "ml/train-1";
  pod.started_at = pod.accounted_to = 900;
  record("d", {{.job = pod}});
  const auto pods = must(store->jobs({.kind = WorkloadKind::pod}, {})).jobs;
  EXPECT_EQ(ids(pods), "ml/train");
  EXPECT_EQ(pods.at(0).node_count, 2);
}

TEST_P(HubStoreTest, JobsAreFilteredSortedGroupedAndFound) {
  JobRecord task = job_part("2", 200, 500, 0.9);
  task.workload = {.ref = task.workload.ref, .alias = "20_1", .name = "eval", .user = "ben", .account = "physics"};
  JobRecord container = running(job_part("abcdef012345", 600, 800, 0));
  container.workload = {.ref = {WorkloadKind::docker, "abcdef012345"}, .name = "notebook", .account = "vision"};
  JobRecord unmeasured = job_part("4", 900, 950);
  unmeasured.devices.clear();
  record("a", {{.job = job_part("1", 0, 100)}, {.job = task}});
  record("b", {{.job = container}, {.job = unmeasured}});

  const auto list = [&](const JobQuery& query, const Text& node = {}) {
    return ids(must(store->jobs(query, node)).jobs);
  };
  EXPECT_EQ(list({}), "abcdef012345 1 2 4");
  EXPECT_EQ(list({.order = JobOrder::gpu_hours}), "2 abcdef012345 1 4");
  EXPECT_EQ(list({.order = JobOrder::energy, .limit = 2, .offset = 1}), "abcdef012345 1");
  EXPECT_EQ(list({.order = JobOrder::start}), "4 abcdef012345 2 1");
  EXPECT_EQ(list({}, "a"), "1 2");
  EXPECT_EQ(list({.user = "ben"}), "2");
  EXPECT_EQ(list({.user = "1001"}), "1 4");
  EXPECT_EQ(list({.account = "vision"}), "abcdef012345");
  EXPECT_EQ(list({.name_space = "ml"}), "");
  EXPECT_EQ(list({.since = 500, .until = 900}), "abcdef012345 2");
  EXPECT_EQ(list({.running = true}), "abcdef012345");
  EXPECT_EQ(list({.running = false}), "1 2 4");
  for (const char* id : {"2", "20", "20_1"}) EXPECT_EQ(list({.id = id}), "2");
  for (const char* id : {"abcd", "notebook"}) EXPECT_EQ(list({.id = id}), "abcdef012345");
  EXPECT_EQ(list({.id = "abc"}), "");

  const auto groups = [&](const JobQuery& query) {
    const FleetJobList found = must(store->jobs(query, {}));
    EXPECT_TRUE(found.total.jobs == 4 && found.total.gpu_s == 600 && found.total.wasted_s == 280);
    std::string text = std::to_string(found.group_count);
    for (const JobGroup& group : found.groups) text += fmt::format(" {}={}", group.key.value_or("-"), group.jobs);
    return text;
  };
  EXPECT_EQ(groups({.grouping = JobGrouping::user}), "3 -=1 ada=2 ben=1");
  EXPECT_EQ(groups({.grouping = JobGrouping::name, .order = JobOrder::gpu_hours, .limit = 1}), "3 eval=1");
  EXPECT_EQ(groups({.grouping = JobGrouping::group}), "2 vision=1 -=3");
  EXPECT_EQ(groups({.grouping = JobGrouping::kind, .offset = 2}), "2");
  EXPECT_EQ(groups({.grouping = JobGrouping::owner}), "1 -=4");

  EXPECT_EQ(ids(must(store->find_jobs("tra", 10))), "4 1");
  EXPECT_EQ(ids(must(store->find_jobs("be", 10))), "2");
  EXPECT_EQ(ids(must(store->find_jobs("1", 10))), "1");
  EXPECT_EQ(ids(must(store->find_jobs("%", 10))), "");
}

TEST_P(HubStoreTest, AJobThatNobodyTellsOfEndsAfterADayAndIsDeletedWithItsParts) {
  const auto prune = [&](double hours, std::int64_t before) {
    write_at(precise_time_now() + hours * 3600, [&](HubWriter& writer) { EXPECT_FALSE(writer.prune(before)); });
    return must(store->jobs({}, {})).jobs;
  };
  record("a", {{.job = running(job_part("7", 0, 100))}});
  EXPECT_FALSE(prune(23, 200).at(0).job.ended_at);
  const FleetJobRow ended = prune(25, 0).at(0);
  EXPECT_EQ(ended.job.ended_at, 100);
  must(store->job(ended.number,
                  [](const JobRecord& part) { EXPECT_TRUE(part.end_is_estimate && part.ended_at == 100); }));

  record("a", {{.job = running(job_part("7", 0, 150))}});
  EXPECT_FALSE(prune(0, 0).at(0).job.ended_at);
  record("a", {{.job = job_part("7", 0, 160)}});
  EXPECT_EQ(prune(0, 160).size(), 1);
  EXPECT_TRUE(prune(0, 161).empty());
  EXPECT_EQ(run("SELECT (SELECT count(*) FROM job_records) + (SELECT count(*) FROM job_rows)"), 0);
}

TEST_P(HubStoreTest, AJobOfManyNodesListsAThousandAndGivesAllItsRecords) {
  write([&](HubWriter& writer) {
    for (int i = 1000; i < 2050; ++i) take(writer, fmt::format("n{}", i), {}, {{.job = job_part("7", 0, 100)}});
  });
  const FleetJobRow row = must(store->jobs({}, {})).jobs.at(0);
  EXPECT_TRUE(row.node_count == 1050 && row.job.gpus == 1050);
  EXPECT_EQ(row.nodes, "n[1000-1999]");
  std::set<Text> nodes;
  must(store->job(row.number, [&](const JobRecord& part) { nodes.insert(part.node); }));
  EXPECT_EQ(nodes.size(), 1050);
}

}  // namespace
}  // namespace gpuward::fleet
