#include "kubernetes/kubelet/pod_tally.h"

#include <gtest/gtest.h>

#include <set>

#include "base/lists.h"
#include "usage/figures.h"
#include "usage/ledger.h"

namespace gpuward::kubelet {
namespace {

constexpr double kStart = 1'800'000'000;

// One GPU, a ledger and a survey every ten seconds, on a simulated clock.
class Node {
 public:
  Node() {
    shown.now = kStart;
    shown.listed.emplace();
    shown.shows_cgroups = true;
    shown.cgroup_of = [this](const std::string& uid) {
      return alive.contains(uid) ? std::optional(PodCgroup{.has_processes = true}) : std::nullopt;
    };
    pass(10);
  }

  void start(const std::string& uid) {
    shown.listed = std::vector{ListedPod{"a", "train", {"main"}, {{"main", DeviceId{.uuid = "GPU-0"}}}}};
    shown.log_folders.push_back({"a/train", uid, shown.now + 1});
    alive = {uid};
  }

  void pass(int seconds) {
    for (; seconds > 0; --seconds) {
      shown.now += 1;
      ledger_.add_round(std::array<const Gpu*, 1>{gpus_.data()}, "580", {shown.now, shown.now}, 1);
      append(closed_, ledger_.take_closed());
      if (seconds % 10 == 1) survey();
    }
  }

  void reboot() {
    ledger_ = Ledger(ledger_.settled(shown.now), "second", "gpu07");
    shown.booted_at = shown.kubelet_started_at = shown.now += 100;
  }

  [[nodiscard]] std::vector<JobRow> rows() const {
    std::vector<JobRow> rows;
    for (const auto& records : {closed_, ledger_.settled(shown.now).records})
      std::ranges::transform(records, std::back_inserter(rows), row_of);
    return rows;
  }

  PodEvidence shown;
  std::set<std::string> alive;
  std::size_t sightings = 0;

 private:
  void survey() {
    const PodTally tally = tally_pods(shown, gpus_, ledger_.announced(WorkloadKind::pod));
    for (const WorkloadRef& ref : tally.running) ledger_.confirm(ref, shown.now);
    for (const Ending& ending : tally.news.endings) ledger_.end(ending);
    for (const Sighting& sighting : tally.news.sightings) ledger_.see(sighting, shown.now);
    sightings += tally.news.sightings.size();
  }

  std::vector<Gpu> gpus_{{.source = "NVML", .index = 0, .uuid = "GPU-0", .utilization_percent = 50}};
  Ledger ledger_{{}, "first", "gpu07"};
  std::vector<JobRecord> closed_;
};

TEST(PodTally, APodWhoseCgroupLivesOutlastsAKubeletThatIsSilentOrListsNothing) {
  Node node;
  node.start("one");
  node.pass(60);
  node.shown.listed.reset();
  node.pass(900);
  node.shown.listed.emplace();
  node.pass(900);
  ASSERT_EQ(node.rows().size(), 1U);
  EXPECT_FALSE(node.rows()[0].ended_at);
  EXPECT_NEAR(node.rows()[0].gpu_s, 1859, 1e-3);
  EXPECT_EQ(node.sightings, 1U);

  node.alive.clear();
  node.pass(20);
  EXPECT_EQ(node.rows()[0].ended_at, node.shown.now - 20);
}

TEST(PodTally, WhereNoCgroupShowsAPodComesBackWithItsKubelet) {
  Node node;
  node.shown.shows_cgroups = false;
  node.start("one");
  node.pass(60);
  const auto listed = std::exchange(node.shown.listed, std::nullopt);
  node.pass(900);
  node.shown.listed.emplace();
  node.shown.kubelet_started_at = node.shown.now;
  node.pass(40);
  node.shown.listed = listed;
  node.pass(20);
  ASSERT_EQ(node.rows().size(), 1U);
  EXPECT_FALSE(node.rows()[0].ended_at);
  EXPECT_NEAR(node.rows()[0].gpu_s, 1019, 1e-3);
}

TEST(PodTally, TheEndWaitsForTheApiServerToHearOfIt) {
  Node node;
  node.start("one");
  node.shown.api_pods = std::vector{ApiPod{.id = "a/train", .uid = "one"}};
  node.pass(60);
  node.shown.listed.emplace();
  node.alive.clear();
  node.pass(10);
  const double end = node.shown.now - 4;
  node.shown.api_pods = std::vector{ApiPod{.id = "a/train", .uid = "one", .ended_at = end, .outcome = "Succeeded"}};
  node.pass(10);
  EXPECT_EQ(node.rows()[0].ended_at, end);
  EXPECT_EQ(node.rows()[0].workload.outcome, "Succeeded");
}

TEST(PodTally, ASuccessorDoesNotTakeTheUidOfAFolderThatLingers) {
  Node node;
  node.start("one");
  node.pass(60);
  const auto listed = std::exchange(node.shown.listed, std::vector<ListedPod>{});
  node.alive.clear();
  node.pass(20);
  node.shown.listed = listed;
  node.pass(10);
  node.start("two");
  node.pass(20);
  const std::vector<JobRow> rows = node.rows();
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].workload.unique_id, "one");
  EXPECT_EQ(rows[1].workload.unique_id, "two");
  EXPECT_NEAR(rows[1].gpu_s, 20, 1e-3);
}

TEST(PodTally, AfterARebootTheSamePodIsANewRunAndNoTimeCountsTwice) {
  Node node;
  node.start("one");
  node.pass(60);
  node.reboot();
  node.pass(30);
  const std::vector<JobRow> rows = node.rows();
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[1].workload.unique_id, "one");
  EXPECT_NEAR(rows[0].gpu_s, 59, 1e-3);
  EXPECT_NEAR(rows[1].gpu_s, 30, 1e-3);
}

}  // namespace
}  // namespace gpuward::kubelet
