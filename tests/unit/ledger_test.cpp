#include "usage/ledger.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/lists.h"
#include "property.h"
#include "store/job_store.h"
#include "usage/devices.h"
#include "usage/figures.h"

namespace gpuward {
namespace {

constexpr double kStart = 1'800'000'000;

// Two GPUs that draw 100 W and 200 W, on a simulated clock. Times count from kStart.
class Node {
 public:
  Node() {
    for (const std::int64_t index : {0, 1}) {
      gpus.push_back(
          {.source = "NVML", .index = index, .uuid = fmt::format("GPU-{}", index), .utilization_percent = 50});
      gpus.back().telemetry = Telemetry{.energy_mj = 0};
    }
    pass(0);
  }

  void pass_unwatched(int seconds) {
    now += seconds;
    for (Gpu& gpu : gpus) *gpu.telemetry->energy_mj += seconds * (*gpu.index + 1) * 100'000;
  }

  void pass(int seconds) {
    do {
      pass_unwatched(std::min(seconds, 1));
      ledger.add_round(std::array<const Gpu*, 2>{gpus.data(), &gpus[1]}, "580", {date(), now}, 1);
      for (const JobRecord* record :
           is_heard ? ledger.awaiting_their_end(WorkloadKind::slurm) : std::vector<const JobRecord*>{})
        ledger.confirm(record->workload.ref, date());
      append(closed_, ledger.take_closed());
    } while (--seconds > 0);
  }

  void see(const std::string& job, std::size_t gpu, double start, Decimal end = {}) {
    ledger.see({{{WorkloadKind::slurm, job}},
                std::to_string(start),
                kStart + start,
                end ? Decimal(kStart + *end) : std::nullopt,
                devices_of(gpus[gpu])},
               date());
  }

  // It takes a second for it to be seen.
  void start_process(std::size_t gpu, std::int64_t pid, const Text& job = {}) {
    gpus[gpu].processes.push_back({.pid = pid});
    pass(1);
    Occupant who{.pid = pid, .run = "5", .cpus = 1};
    if (job) who.owner = {WorkloadKind::slurm, *job};
    if (job) who.step = "0";
    ledger.identify(who);
  }

  void restart(const char* boot = "boot") { ledger = Ledger(ledger.settled(date()), boot, "gpu07"); }

  [[nodiscard]] std::vector<JobRecord> records() const {
    std::vector<JobRecord> all = closed_;
    append(all, ledger.settled(date()).records);
    return all;
  }

  [[nodiscard]] JobRow row(const std::string& id) const {
    const std::vector<JobRecord> all = records();
    EXPECT_EQ(std::ranges::count(all, id, [](const JobRecord& each) { return each.workload.ref.id; }), 1) << id;
    for (const JobRecord& record : all) {
      if (record.workload.ref.id == id) return row_of(record);
    }
    return {};
  }

  [[nodiscard]] double date() const { return kStart + now + clock_error; }

  std::vector<Gpu> gpus;
  Ledger ledger{{}, "boot", "gpu07"};
  double now = 0;
  double clock_error = 0;
  bool is_heard = true;

 private:
  std::vector<JobRecord> closed_;
};

TEST(Ledger, WordThatComesAMinuteLateLosesNothing) {
  Node node;
  node.pass(70);
  node.see("1", 0, 10.5);
  node.pass(600);
  node.see("2", 0, 610.25);
  node.see("1", 0, 10.5, 610.25);
  node.pass(600);
  const JobRow first = node.row("1");
  EXPECT_NEAR(first.gpu_s, 599.75, 1e-3);
  EXPECT_NEAR(first.energy_j.value(), 59975, 0.1);
  EXPECT_NEAR(first.wasted_s.value(), 599.75 / 2, 1e-3);
  EXPECT_FALSE(first.is_estimate || node.row("2").is_estimate);
  EXPECT_NEAR(first.gap_s, 0, 1e-3);
  EXPECT_EQ(node.ledger.settled(node.date()).records.size(), 1U);
}

TEST(Ledger, TheCounterBridgesAGapOnlyForWhoHeldTheGpuThroughout) {
  Node node;
  node.see("through", 0, 0);
  node.see("before", 1, 0);
  node.pass(100);
  node.restart();
  node.pass_unwatched(999);
  node.pass(1);
  node.see("before", 1, 0, 500);
  node.see("after", 1, 600);
  node.pass(400);
  EXPECT_NEAR(node.row("through").energy_j.value(), 1500 * 100, 0.1);
  EXPECT_NEAR(node.row("through").wasted_s.value(), 250, 1e-3);
  EXPECT_NEAR(node.row("through").gap_s, 1000, 1e-3);
  EXPECT_NEAR(node.row("before").gpu_s, 500, 1e-3);
  EXPECT_NEAR(node.row("before").energy_j.value(), 100 * 200, 0.1);
  EXPECT_NEAR(node.row("after").gpu_s, 900, 1e-3);
  EXPECT_NEAR(node.row("after").energy_j.value(), 400 * 200, 0.1);
}

TEST(Ledger, ACounterThatIsResetTakesNothingAway) {
  Node node;
  node.see("1", 0, 0);
  node.pass(50);
  node.gpus[0].telemetry->energy_mj = 0;
  node.pass(50);
  EXPECT_NEAR(node.row("1").energy_j.value(), 99 * 100, 0.1);
}

TEST(Ledger, AClockThatIsSetChangesNoTotal) {
  for (const double step : {-86400.0, 86400.0}) {
    Node node;
    node.see("1", 0, 0);
    node.pass(200);
    node.clock_error = step;
    node.pass(200);
    EXPECT_NEAR(node.row("1").gpu_s, 400, 1e-3);
    EXPECT_NEAR(node.row("1").energy_j.value(), 40'000, 0.1);
  }
}

TEST(Ledger, AJobOfWhichNothingIsHeardEndsAndCanComeBack) {
  Node node;
  node.see("1", 0, 0);
  node.pass(100);
  node.is_heard = false;
  node.pass(1000);
  EXPECT_NEAR(node.row("1").gpu_s, 100, 1e-3);
  EXPECT_NEAR(node.row("1").energy_j.value(), 100 * 100, 0.1);
  EXPECT_TRUE(node.records()[0].end_is_estimate);
  node.is_heard = true;
  node.pass(100);
  EXPECT_NEAR(node.row("1").gpu_s, 1200, 1e-3);
  EXPECT_FALSE(node.row("1").ended_at);
  EXPECT_FALSE(node.records()[0].gaps.empty());
}

TEST(Ledger, AProcessThatOutlivesItsJobBecomesAWorkloadOfItsOwn) {
  Node node;
  node.see("1", 0, 0);
  node.start_process(0, 77, "1");
  node.pass(99);
  node.see("1", 0, 0, 100);
  node.pass(1000);
  EXPECT_NEAR(node.row("1").gpu_s, 100, 1e-3);
  EXPECT_NEAR(node.row("77").gpu_s, 940, 1e-3);
}

TEST(Ledger, AFaultBelongsToTheJobThatItEndedAndNotToTheNext) {
  Node node;
  node.see("ended", 0, 0);
  node.see("beside", 1, 0);
  node.pass(10);
  node.ledger.add_blow(
      {{.at = kStart + 10.2, .finding = "gpu-off-bus", .blame = Strike::Blame::hardware, .gpu = "GPU-0"}});
  node.see("ended", 0, 0, 10);
  node.see("next", 0, 10);
  node.pass(10);
  EXPECT_EQ(node.row("ended").diagnoses, "hardware-fault");
  EXPECT_EQ(node.row("next").diagnoses + node.row("beside").diagnoses, "");
}

TEST(Ledger, AGpuThatHangsIsChargedToWhoWasOnItWhenItLastAnswered) {
  Node node;
  node.start_process(0, 77);
  node.pass(9);
  node.gpus[0].uuid.reset();
  node.pass(12);
  node.ledger.add_blow(
      {{.at = node.date(), .finding = "gpu-unresponsive", .blame = Strike::Blame::hardware, .gpu = "GPU-0"}});
  EXPECT_EQ(node.row("77").diagnoses, "hardware-fault");
}

TEST(Ledger, AGpuThatIsSilentForAWhileLeavesAGapAndLosesNoEnergy) {
  for (const bool is_job : {true, false}) {
    Node node;
    is_job ? node.see("77", 0, 0) : node.start_process(0, 77);
    node.pass(is_job ? 10 : 9);
    const Text uuid = std::exchange(node.gpus[0].uuid, std::nullopt);
    node.pass(200);
    node.gpus[0].uuid = uuid;
    node.pass(10);
    node.ledger.identify({.pid = 77, .run = "5"});
    EXPECT_NEAR(node.row("77").gpu_s, 220, 1e-3);
    EXPECT_NEAR(node.row("77").gap_s, 200, 1e-3);
    EXPECT_NEAR(node.row("77").energy_j.value(), 220 * 100, 0.1);
    EXPECT_EQ(node.records()[0].gaps.size(), 1U);
  }
}

TEST(Ledger, OneThatStaysThroughAGapGetsNoneOfTheEnergyOfOneThatLeft) {
  Node node;
  node.start_process(0, 77);
  node.start_process(0, 78);
  node.restart();
  node.pass_unwatched(100);
  node.gpus[0].processes.pop_back();
  node.pass(1);
  node.ledger.identify({.pid = 77, .run = "5"});
  EXPECT_NEAR(node.row("77").energy_j.value(), 150, 0.1);
}

TEST(Ledger, TheLastSampleOfOneJobSaysNothingOfTheNext) {
  Node node;
  node.see("busy", 0, 0);
  node.gpus[0].memory_used_mib = 5000;
  node.start_process(0, 77, "busy");
  node.pass(10);
  node.gpus[0].processes.clear();
  node.gpus[0].memory_used_mib = 0;
  node.pass(1);
  node.gpus[0].utilization_percent = 0;
  node.see("busy", 0, 0, 10);
  node.see("idle", 0, 10);
  node.pass(10);
  EXPECT_EQ(node.row("idle").diagnoses, "gpus-unused");
  EXPECT_EQ(node.row("idle").peak_memory_mib, 0);
}

TEST(Ledger, AGpuThatOthersKeepBusyIsNotStarved) {
  Node node;
  node.gpus[0].utilization_percent = 100;
  node.start_process(0, 77);
  node.start_process(0, 78);
  node.ledger.add_host({{WorkloadKind::process, "78"}, kStart, kStart + 100, {.cpus = 1}});
  node.pass(20);
  EXPECT_EQ(node.row("78").diagnoses, "");
  node.gpus[0].utilization_percent = 10;
  node.pass(60);
  EXPECT_EQ(node.row("78").diagnoses, "cpu-starved");
}

TEST(Ledger, AJobOfWhichSlurmTellsVeryLateGetsItsStartAndAGap) {
  Node node;
  node.start_process(0, 77, "1");
  node.pass(299);
  node.ledger.see({{{WorkloadKind::slurm, "1"}}, "run", kStart - 100, {}, devices_named("all", node.gpus)},
                  node.date());
  node.pass(10);
  EXPECT_NEAR(node.row("1").gpu_s, 2 * 410, 1e-3);
  EXPECT_NEAR(node.row("1.0").gpu_s, 310, 1e-3);
  const JobRecord job = node.records()[0];
  ASSERT_EQ(job.gaps.size(), 1U);
  EXPECT_EQ(job.gaps[0].from, kStart - 100);
  EXPECT_FALSE(job.timeline.spans.front().utilization.mean());
  EXPECT_EQ(job.timeline.spans.back().utilization.mean(), 0.5);
}

TEST(Ledger, HoldingsHaveNoReadingsOnceTheSamplesStop) {
  Node node;
  node.see("1", 0, 0);
  node.start_process(1, 77);
  EXPECT_EQ(node.ledger.holdings(node.date()).size(), 2U);
  const std::vector<Holding> stale = node.ledger.holdings(node.date() + 10);
  ASSERT_EQ(stale.size(), 1U);
  EXPECT_FALSE(stale[0].gpu.utilization);
}

TEST(Ledger, AWeekLongJobHasABoundedTimeline) {
  Node node;
  node.see("1", 0, -7 * 86400);
  node.pass(5);
  EXPECT_LE(node.records()[0].timeline.spans.size(), 32U);
  EXPECT_NEAR(node.row("1").gpu_s, 7 * 86400 + 5, 1e-2);
}

TEST(Ledger, RoundsThatAreLongerThanTheTimelinesSpansLeaveNoneBlank) {
  Node node;
  node.see("1", 0, 0);
  for (int round = 0; round < 4; ++round) {
    node.pass_unwatched(10);
    node.ledger.add_round(std::array<const Gpu*, 1>{node.gpus.data()}, "580", {node.date(), node.now}, 10);
    node.ledger.confirm({WorkloadKind::slurm, "1"}, node.date());
  }
  const Timeline timeline = node.records()[0].timeline;
  EXPECT_EQ(timeline.spans.size(), 20U);
  for (const Timeline::Span& span : timeline.spans) EXPECT_EQ(span.utilization.mean(), 0.5);
}

TEST(LedgerProperties, TheSharesOfAGpuAddUpToTheTimeInWhichAnyoneHeldIt) {
  expect_property([] {
    constexpr int kSeconds = 40;
    Node node;
    std::array<bool, 4 * kSeconds> is_held{};
    const int jobs = *rc::gen::inRange(1, 6);
    const int restart_at = *rc::gen::resize(100, rc::gen::inRange(1, kSeconds));
    std::vector<std::pair<int, int>> quarters;
    for (int job = 0; job < jobs; ++job) {
      const int start = *rc::gen::resize(100, rc::gen::inRange(0, 4 * kSeconds - 1));
      quarters.emplace_back(start, *rc::gen::resize(100, rc::gen::inRange(start + 1, 4 * kSeconds)));
      std::fill(is_held.begin() + start, is_held.begin() + quarters.back().second, true);
    }
    for (const int seconds : {restart_at, kSeconds - restart_at}) {
      node.restart();
      node.pass(0);
      node.pass(seconds);
      for (int job = 0; job < jobs; ++job)
        node.see(std::to_string(job), 1, quarters[job].first / 4.0, quarters[job].second / 4.0);
    }
    double gpu_s = 0;
    double joules = 0;
    for (const JobRecord& record : node.records()) {
      gpu_s += row_of(record).gpu_s;
      joules += row_of(record).energy_j.value_or(0);
    }
    const double held_s = static_cast<double>(std::ranges::count(is_held, true)) / 4;
    RC_ASSERT(std::abs(gpu_s - held_s) < 1e-3);
    RC_ASSERT(std::abs(joules - 200 * held_s) < 0.1);
  });
}

class JobStoreTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  // One that ended each hour, up to half an hour ago.
  static std::vector<JobRecord> hourly_records(int count) {
    Node node;
    node.see("1", 0, 0);
    node.pass(30);
    std::vector<JobRecord> records(count, node.records()[0]);
    for (int i = 0; i < count; ++i) {
      records[i].workload.ref.id = std::to_string(i);
      records[i].ended_at = precise_time_now() - 3600 * (count - i - 0.5);
    }
    return records;
  }

  std::string folder_ = testing::TempDir() + "jobs-XXXXXX";
};

TEST_F(JobStoreTest, RecordsGoWhenTheyAreTooOldAndOpenOnesNever) {
  const JobStore store(folder_);
  const std::vector<JobRecord> records = hourly_records(101);
  ASSERT_TRUE(store.save({.records = {records[0]}}, std::span(records).subspan(1), {Seconds(10 * 3600), 100}));
  EXPECT_EQ(store.answer({}).value().total.jobs, 11);
  EXPECT_EQ(store.load().value().records.at(0).workload.ref.id, "0");
  EXPECT_TRUE(store.answer({.id = "91"}).value().record);
}

TEST_F(JobStoreTest, TheOldestRecordsGoWhenTheFileIsTooLarge) {
  const JobStore store(folder_);
  ASSERT_TRUE(store.save({}, hourly_records(1000), {Seconds(1e9), 1}));
  EXPECT_LE(std::filesystem::file_size(store.path()), 1U << 20);
  EXPECT_GT(store.answer({}).value().total.jobs, 100);
  EXPECT_TRUE(store.answer({.id = "999"}).value().record);
  EXPECT_FALSE(store.answer({.id = "0"}).value().record);
}

}  // namespace
}  // namespace gpuward
