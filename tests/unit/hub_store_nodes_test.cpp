#include "hub_store_rig.h"

// Incidents, GPUs, steps and tests.

namespace gpuward::fleet {
namespace {

// "a+ b", where a stay with a plus has not ended.
std::string places(const std::vector<Stay>& stays) {
  std::string text;
  for (const Stay& stay : stays)
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", stay.node, stay.left_at ? "" : "+");
  return text;
}

TEST_P(HubStoreTest, AnIncidentKeepsItsRowAndWhatWasToldUntilItsNodeSaysHowItCleared) {
  Incident incident = fault(1);
  report("a", {.incidents = {incident, incident}});
  FleetIncident opened = changes().incidents.at(0);
  EXPECT_TRUE(opened.node == "a" && !opened.is_found_by_hub && opened.opened_at == 1001 && opened.received_at > 0);
  opened.told = {{"slack", Severity::critical}};
  opened.is_settled = true;
  write([&](HubWriter& writer) { writer.set_told(opened); });
  EXPECT_FALSE(changes().incidents.at(0).is_settled);
  write([&](HubWriter& writer) { writer.set_told(opened); });
  EXPECT_TRUE(changes().incidents.empty());

  incident.finding.summary = "again";
  report("a", {.incidents = {incident}});
  const FleetIncident updated = changes().incidents.at(0);
  EXPECT_TRUE(updated.id == opened.id && updated.key == opened.key && updated.finding.summary == "again");
  EXPECT_EQ(updated.told.at(0).target, "slack");

  report("a", {});
  EXPECT_EQ(changes().incidents.at(0).cleared_by, "the node reporting it no more");
  report("a", {.incidents = {incident}});
  EXPECT_FALSE(changes().incidents.at(0).cleared_at);
  report("a", {});
  record("a", {cleared(incident)});
  const FleetIncident ended = changes().incidents.at(0);
  EXPECT_TRUE(ended.id == opened.id && ended.cleared_at == 5000 && ended.cleared_by == "a reboot" &&
              ended.told.size() == 1);

  record("a", {cleared(incident, 6000)});
  report("a", {.incidents = {incident}});
  EXPECT_TRUE(changes().incidents.empty());
  EXPECT_EQ(must(HubStore(address).changes()).incidents.size(), 1);
  write([&](HubWriter& writer) { writer.set_told(opened); });
  EXPECT_TRUE(must(HubStore(address).changes()).incidents.empty());
}

TEST_P(HubStoreTest, AHubThatHoldsAnIncidentLearnsOfItsDeletionWhichWaitsForWordOfItsClearing) {
  report("a", {.incidents = {fault(1), fault(2)}});
  std::vector<FleetIncident> held = changes().incidents;
  held.at(1).told = {{"slack", Severity::critical}};
  write([&](HubWriter& writer) {
    writer.set_told(held[1]);
    take(writer, "a", std::nullopt, {cleared(fault(1)), cleared(fault(2))});
    writer.prune(6000);
  });
  const std::vector<FleetIncident> news = changes().incidents;
  ASSERT_EQ(news.size(), 2);
  EXPECT_TRUE(news[0].id == held[0].id && news[0].node == "a" && news[0].cleared_at && news[0].is_settled);
  EXPECT_TRUE(news[1].cleared_at && !news[1].is_settled);
  EXPECT_EQ(run("SELECT count(*) FROM incidents"), 1);
  write_at(precise_time_now() + 7200, [](HubWriter& writer) { writer.prune(0); });
  EXPECT_EQ(run("SELECT count(*) FROM deleted_incidents"), 0);
}

TEST_P(HubStoreTest, IncidentsAreFoundByNodeGpuStateAndTime) {
  Incident by_address = fault(2);
  by_address.finding.pci = gpu_in(1, {}).pci;
  Incident reused_id = fault(1);
  reused_id.opened_at = 7000;
  record("a", {cleared(fault(1, "GPU-1"))});
  report("a", {.gpus = {gpu_in(1, "GPU-1")}, .incidents = {by_address, reused_id}});
  report("b", {.incidents = {fault(1)}});
  const auto count = [&](const IncidentQuery& query) { return must(store->incidents(query)).size(); };
  const auto all = must(store->incidents({}));
  ASSERT_EQ(all.size(), 4);
  EXPECT_EQ(all[0].node, "b");
  EXPECT_EQ(count({.id = all[1].id}), 1);
  EXPECT_EQ(count({.node = "a"}), 3);
  EXPECT_EQ(count({.gpu = "GPU-1"}), 2);
  EXPECT_EQ(count({.is_open = true}), 3);
  EXPECT_EQ(count({.is_open = false}), 1);
  EXPECT_EQ(count({.since = 4999}), 4);
  EXPECT_EQ(count({.since = 5001}), 3);
  EXPECT_EQ(count({.before_id = all[1].id}), 2);
  EXPECT_EQ(count({.limit = 1}), 1);

  write([](HubWriter& writer) { writer.set_standing("a", Standing::forgotten); });
  EXPECT_EQ(count({.is_open = true}), 1);
  EXPECT_EQ(count({.node = "a"}), 3);
  EXPECT_EQ(places(must(store->stays_in("a"))), "a");
}

TEST_P(HubStoreTest, ReconcilingOpensUpdatesAndClearsOneFamily) {
  for (const char* node : {"a", "b", "c"}) report(node, {.incidents = {fault(1)}});
  const auto parts = changes().incidents;
  const auto reconcile = [&](const char* family, const std::vector<FleetFinding>& findings) {
    write([&](HubWriter& writer) { writer.reconcile(family, findings); });
    return changes().incidents;
  };
  FleetFinding many{"many/1", {}, {"a", "b"}, fault(1).finding, {parts.at(0).id, parts.at(1).id}};
  const auto opened = reconcile("many/", {many, many});
  ASSERT_EQ(opened.size(), 3);
  const FleetIncident& whole = opened[2];
  EXPECT_TRUE(whole.is_found_by_hub && whole.key == "many/1" && whole.nodes == many.nodes && !whole.node);
  EXPECT_TRUE(opened[0].part_of == whole.id && opened[1].part_of == whole.id);
  EXPECT_EQ(must(store->incidents({.node = "a"})).size(), 2);
  EXPECT_EQ(reconcile("drift/", {{"drift/c", "c"}}).size(), 1);
  EXPECT_TRUE(reconcile("many/", {many}).empty());

  report("a", {});
  EXPECT_EQ(changes().incidents.at(0).part_of, whole.id);
  report("c", {.incidents = {fault(1)}});  // which must not clear what the hub found there
  many.parts = {parts[2].id};
  many.nodes = {"c"};
  const auto updated = reconcile("many/", {many});
  ASSERT_EQ(updated.size(), 3);
  EXPECT_TRUE(!updated[0].part_of && updated[1].part_of == whole.id && updated[2].nodes == many.nodes);

  const auto ended = reconcile("many/", {});
  ASSERT_EQ(ended.size(), 2);
  EXPECT_TRUE(!ended[0].part_of && ended[1].cleared_at);
  EXPECT_EQ(must(store->incidents({.part_of = whole.id})).at(0).node, "a");
  EXPECT_GT(reconcile("many/", {many}).back().id, whole.id);
  EXPECT_EQ(written([&](HubWriter& writer) {
              return writer.incidents(std::vector{whole.id, whole.id + 99});
            }).size(),
            1);
}

TEST_P(HubStoreTest, AGpuKeepsItsStayWhileItIsUnreadableAndIsFollowedWhenItMoves) {
  const auto where = [&](const char* gpu) { return places(must(store->stays_of(gpu))); };
  report("a", {.gpus = {gpu_in(1, "GPU-1"), gpu_in(2, "GPU-2"), gpu_in(3, "GPU-3")}});
  GpuProfile without_serial = gpu_in(2, "GPU-2");
  without_serial.serial.reset();
  report("a", {.verdict = Verdict::unknown});
  report("a", {.gpus = {gpu_in(1, {}), without_serial}, .incidents = {fault(1, "GPU-3")}});
  EXPECT_EQ(where("GPU-"), "a+ a+ a+");
  EXPECT_EQ(must(store->stays_of("serial of GPU-2")).at(0).gpu.serial, "serial of GPU-2");

  report("a", {.gpus = {gpu_in(1, "GPU-4"), gpu_in(2, "GPU-2")}, .incidents = {fault(2, "GPU-1")}});
  EXPECT_EQ(where("GPU-1"), "a");
  EXPECT_EQ(where("GPU-3"), "a");
  EXPECT_EQ(places(must(store->stays_in("a"))), "a+ a+ a a");
  EXPECT_TRUE(must(store->travellers(0)).empty());

  report("b", {.gpus = {gpu_in(5, "GPU-1")}, .incidents = {fault(7, "GPU-1")}});
  EXPECT_EQ(where("serial of GPU-1"), "b+ a");
  const auto travellers = must(store->travellers(0));
  ASSERT_EQ(travellers.size(), 1);
  EXPECT_TRUE(travellers[0].stay.node == "b" && travellers[0].faults.size() == 2);
  EXPECT_TRUE(must(store->travellers(1003)).empty());
}

TEST_P(HubStoreTest, TwoNodesWithOneUuidDoNotTakeItInTurns) {
  const NodeProfile profile{.gpus = {gpu_in(1, "GPU-1"), gpu_in(2, "GPU-1")}};
  for (const char* node : {"a", "b", "a", "b", "a"}) report(node, profile);
  EXPECT_EQ(places(must(store->stays_of("GPU-1"))), "b+ a");
  write_at(precise_time_now() + 3600, [&](HubWriter& writer) { take(writer, "a", profile); });
  EXPECT_EQ(places(must(store->stays_of("GPU-1"))), "a+ b a");
}

TEST_P(HubStoreTest, ANodesPastIsStoredOnceAndBounded) {
  std::vector<Record> records;
  for (int i = 1; i <= 4010; ++i) {
    records.push_back({.step = Step{.at = static_cast<double>(i)}});
    records.push_back(cleared(fault(i)));
    if (i <= 410) records.push_back({.test = TestRun{.started_at = i}});
  }
  report("a", {.incidents = {fault(9000)}});
  record("b", {records[0], records[0], records[2], records[2]});
  record("a", records);
  EXPECT_EQ(run("SELECT count(*) FROM steps"), 4001);
  EXPECT_EQ(run("SELECT count(*) FROM tests"), 401);
  EXPECT_EQ(run("SELECT count(*) FROM incidents"), 4001);
  EXPECT_EQ(must(store->incidents({.is_open = true})).size(), 1);
  const auto steps = must(store->steps({.node = "a", .since = 5, .until = 13}));
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].step.at, 12);
  EXPECT_EQ(must(store->tests({.limit = 1})).at(0).run.started_at, 410);

  int rounds = 1;
  while (written([](HubWriter& writer) { return writer.prune(4001); })) ++rounds;
  EXPECT_GE(rounds, 4);
  EXPECT_EQ(must(store->steps({})).size(), 10);
  EXPECT_TRUE(must(store->tests({})).empty());
  EXPECT_EQ(run("SELECT count(*) FROM incidents"), 4001);
  while (written([](HubWriter& writer) { return writer.prune(5001); })) ++rounds;
  EXPECT_EQ(run("SELECT count(*) FROM incidents"), 1);
}

}  // namespace
}  // namespace gpuward::fleet
