// Rules over time, on a simulated clock.

#include "monitor/monitor.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>

#include "base/text.h"
#include "store/history_store.h"

namespace gpuward {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr double kWeek = 7 * kSecondsPerDay;
using Ids = std::vector<std::string>;

class Simulation : public testing::Test {
 protected:
  // Observes the node every `step` seconds for `length`, changing the GPU before each.
  void run(double length, double step, const std::function<void()>& change = {}) {
    for (auto steps = static_cast<int>(length / step); steps > 0; --steps) {
      steady_s += step;
      date += static_cast<std::int64_t>(step);
      if (change) change();
      const Snapshot node{
          .uptime = steady_s, .driver_access = DriverAccess{.evidence = {"NVML"}}, .gpu_count = 1, .gpus = {gpu}};
      Outcome outcome = monitor.observe({.node = node, .steady_s = steady_s, .date = date}, {}, thresholds);
      report = std::move(outcome.report);
      for (const Change& news : outcome.changes) {
        changes.push_back(fmt::format("{} {}", name_of(news.kind), news.incident.finding.id));
      }
    }
  }

  static std::function<void()> adding(Number& counter, std::int64_t amount) {
    return [&counter, amount] { counter = counter.value_or(0) + amount; };
  }

  void restart() { monitor = Monitor(monitor.memory()); }

  void throttle(bool on) {
    gpu.clock_reasons = on ? clock_reason::kSoftwareThermal : 0;
    gpu.sm_clock_mhz = on ? 1584 : 1980;
  }

  Gpu gpu{.source = "NVML",
          .index = 0,
          .uuid = "GPU-57a2d100-0000",
          .pci = PciAddress{0, 0x18},
          .utilization_percent = 100,
          .sm_clock_mhz = 1980,
          .max_sm_clock_mhz = 1980,
          .corrected_aggregate = 5'000'000,
          .rows_remapped_corrected = 3,
          .rows_remapped_uncorrected = 0,
          .pcie_max_generation = 5,
          .pcie_max_width = 16,
          .pcie_replays = 70'000,
          .nvlink_states_known = true,
          .nvlinks = {{.index = 4,
                       .up = true,
                       .peer = PciAddress{0, 5},
                       .peer_is_switch = true,
                       .recoveries = 9,
                       .crc_errors = 80'000}}};
  Thresholds thresholds;
  Monitor monitor{{}};
  NodeReport report;
  Ids changes;
  double steady_s = 100'000;
  std::int64_t date = 1'772'366'400;
};

TEST_F(Simulation, CorrectableErrorsThatGrowWeekOverWeekWarnWithTrendAndHeadroom) {
  run(2 * kWeek, kHour, adding(gpu.corrected_aggregate, 1));
  EXPECT_EQ(changes, Ids{});
  restart();
  run(kWeek, kHour, adding(gpu.corrected_aggregate, 4));
  ASSERT_EQ(changes, Ids{"opened ecc-correctable-growing"});
  EXPECT_EQ(report.verdict, Verdict::warn);
  EXPECT_TRUE(contains(report.findings[0].evidence.at(0).text, "168, "));
  EXPECT_TRUE(contains(report.findings[0].evidence.at(1).text, "rows remapped: 3"));
  run(kWeek, kHour);
  EXPECT_EQ(changes, (Ids{"opened ecc-correctable-growing", "cleared ecc-correctable-growing"}));
}

TEST_F(Simulation, ASteadyRateOfCorrectableErrorsIsNoGrowth) {
  run(10 * kWeek, kHour, adding(gpu.corrected_aggregate, 50));
  EXPECT_EQ(changes, Ids{});
}

TEST_F(Simulation, ResetsWrapsStrayReadingsAndClockStepsRaiseNothing) {
  run(2 * kWeek, kHour);
  for (const std::int64_t value : {0L, 4'294'967'290L, 4'294'967'290L, 0L, 4'294'967'290L, 1L, 1L}) {
    gpu.corrected_aggregate = gpu.pcie_replays = gpu.nvlinks[0].crc_errors = gpu.nvlinks[0].recoveries = value;
    date += value == 0 ? -400 * 86400 : 90 * 86400;
    run(1, 1);
  }
  run(kHour, 10);
  EXPECT_EQ(changes, Ids{});
}

TEST_F(Simulation, NvLinkErrorsWarnByLinkAndPeerAndDrainOnlyWhenSustained) {
  run(kHour, kMinute, adding(gpu.nvlinks[0].crc_errors, 2));
  EXPECT_EQ(changes, Ids{});
  run(10, 10, adding(gpu.nvlinks[0].crc_errors, 1'000'000));
  run(kMinute, 10);
  ASSERT_EQ(changes.at(0), "opened nvlink-errors");
  EXPECT_TRUE(contains(report.findings.at(0).evidence.at(0).text, "link 4 to NVSwitch 0000:05:00.0"));
  EXPECT_EQ(report.verdict, Verdict::warn);
  run(5 * kMinute, 10, adding(gpu.nvlinks[0].crc_errors, 2000));
  EXPECT_EQ(report.verdict, Verdict::drain);
  run(15 * kMinute, 10);
  EXPECT_EQ(report.verdict, Verdict::healthy);
}

TEST_F(Simulation, ARateThatHoversAtItsLimitIsOneIncident) {
  for (int swing = 0; swing < 6; ++swing)
    run(20 * kMinute, kMinute, adding(gpu.pcie_replays, swing % 2 == 0 ? 40 : 25));
  EXPECT_EQ(changes, Ids{"opened pcie-replays"});
  run(20 * kMinute, kMinute, adding(gpu.pcie_replays, 5));
  EXPECT_EQ(changes.back(), "cleared pcie-replays");
}

TEST_F(Simulation, ARestartInMidWindowNeitherClearsNorRepeats) {
  const auto worsen = [this] {
    adding(gpu.pcie_replays, 10)();
    adding(gpu.nvlinks[0].crc_errors, 3)();
  };
  throttle(true);
  run(20 * kMinute, 10, worsen);
  ASSERT_EQ(changes.size(), 3U);
  restart();
  run(20 * kMinute, 10, worsen);
  EXPECT_EQ(changes.size(), 3U);
}

TEST_F(Simulation, ThrottlingCountsOnlyWhenSustainedAndUnderLoad) {
  throttle(true);
  run(kMinute, 1);
  gpu.utilization_percent = 0;
  run(kHour, 10);
  gpu.utilization_percent = 100;
  gpu.clock_reasons = clock_reason::kPowerCap;
  run(kHour, 10);
  EXPECT_EQ(changes, Ids{});
  throttle(true);
  run(kHour, 10);
  EXPECT_EQ(changes, Ids{"opened thermal-slowdown"});
  EXPECT_TRUE(contains(report.findings.at(0).summary, "losing 20% of its clock"));
  throttle(false);
  run(15 * kMinute, 10);
  EXPECT_EQ(report.verdict, Verdict::healthy);
}

TEST_F(Simulation, OneBadSampleOpensNothingAndFlappingIsOneIncident) {
  const auto link_down_for = [this](double seconds) {
    gpu.nvlinks[0].up = false;
    run(seconds, 1);
    gpu.nvlinks[0].up = true;
    run(5, 1);
  };
  run(5, 1);
  link_down_for(1);
  EXPECT_EQ(changes, Ids{});
  for (int flap = 0; flap < 10; ++flap) link_down_for(4);
  run(20, 1);
  EXPECT_EQ(changes, (Ids{"opened nvlink-down", "cleared nvlink-down"}));
}

TEST_F(Simulation, FaultsFurtherApartThanTheWindowAreNoPattern) {
  for (int fault = 0; fault < 5; ++fault) {
    gpu.remap_pending = true;
    run(3, 1);
    gpu.remap_pending = false;
    run(3 * kWeek, 6 * kHour);
  }
  EXPECT_EQ(changes.size(), 10U);
}

TEST_F(Simulation, YearsOfHistoryStayBoundedOnDiskAndComeBackWhole) {
  const std::string folder = testing::TempDir() + "gpuward-years-" + std::to_string(::getpid());
  std::filesystem::create_directories(folder);
  {
    HistoryStore store(folder);
    ASSERT_TRUE(store.load());
    for (std::int64_t day = 0; day < 1000; ++day) {
      run(kSecondsPerDay, 12 * kHour, adding(gpu.corrected_aggregate, 1));
      for (int i = 0; i < 8; ++i) store.add_cleared({day * 8 + i, {.id = "nvlink-down"}, date, date});
      store.save(monitor.memory(), {});
    }
    ASSERT_EQ(store.problem(), std::nullopt);
  }
  const auto history = read_history(folder);
  ASSERT_TRUE(history);
  EXPECT_EQ(history->incidents.size(), 5000U);
  EXPECT_EQ(history->gpus.at(0).days.size(), 400U);
  EXPECT_LT(std::filesystem::file_size(HistoryStore::database_in(folder)), 4U << 20);

  const NodeMemory loaded = HistoryStore(folder).load().value_or(StoredState{}).memory;
  EXPECT_EQ(loaded.watched_s, monitor.memory().watched_s);
  EXPECT_EQ(loaded.gpus.at(0).days.size(), monitor.memory().gpus.at(0).days.size());
  EXPECT_EQ(loaded.gpus.at(0).nvlinks_up, std::vector<std::int64_t>{4});
  std::filesystem::remove_all(folder);
}

TEST(Database, MigratesFromWhateverVersionItFindsAndUndoesAStepThatFails) {
  const std::array<std::string_view, 3> steps{"CREATE TABLE t (a); INSERT INTO t VALUES (7)",
                                              "ALTER TABLE t ADD b DEFAULT 8", "DELETE FROM t; nonsense"};
  const std::string path = testing::TempDir() + "gpuward-migration-" + std::to_string(::getpid());
  for (const std::size_t known : {1, 2, 3})
    Database(path, Database::Access::write).migrate(std::span(steps).first(known));

  Database database(path, Database::Access::write);
  Number sum;
  database.run("SELECT a + b FROM t", {}, [&](const Database::Row& row) { sum = row.number(0); });
  EXPECT_EQ(database.version(), 2);
  EXPECT_EQ(sum, 15);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace gpuward
