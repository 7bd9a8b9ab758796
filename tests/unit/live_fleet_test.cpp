#include "fleet/live_fleet.h"

#include <gtest/gtest.h>

#include "base/url_escaping.h"
#include "codec/fleet_codec.h"
#include "fleet/report_check.h"
#include "hub/route.h"
#include "net/secrets.h"
#include "property.h"

namespace gpuward::fleet {
namespace {

std::vector<GpuPulse> at_watts(float watts) {
  return {GpuPulse{{.power_w = watts}}, GpuPulse{}};
}

TEST(Trace, KeepsReadingsCloselyAndAbsenceAsAbsence) {
  Trace trace;
  const PeerSample sent{.utilization = 0.9F,
                        .memory_mib = 288'000,
                        .sm_clock_mhz = 1980,
                        .power_w = 0,
                        .nvlink_bytes_per_s = 1.8e12F,
                        .pcie_bytes_per_s = 2e6F,
                        .clock_reasons = clock_reason::kPowerCap};
  trace.add(5, std::vector{GpuPulse{sent}}, 16);
  const PeerSample kept = trace.sample(0, 0);
  EXPECT_EQ(kept.utilization, 0.9F);
  EXPECT_EQ(kept.memory_mib, 288'000);
  EXPECT_EQ(kept.power_w, 0);
  EXPECT_EQ(kept.clock_reasons, clock_reason::kPowerCap);
  EXPECT_NEAR(*kept.nvlink_bytes_per_s / 1.8e12, 1, 1e-3);
  EXPECT_NEAR(*kept.pcie_bytes_per_s / 2e6, 1, 0.05);
  EXPECT_FALSE(kept.temperature_c);
}

TEST(Trace, CoversMostOfTheLastHourWithinItsCapacity) {
  for (const std::size_t capacity : {Trace::capacity_for(80'000), Trace::capacity_for(32)}) {
    Trace trace;
    for (int second = 0; second < 30'000; second += 10) {
      trace.add(second, at_watts(static_cast<float>(second % 1000)), capacity);
      ASSERT_LE(trace.times().size(), capacity);
      ASSERT_LT(second - trace.times().back(), 130);
      ASSERT_LT(second - trace.times().front(), 3600 + 130);
    }
    EXPECT_GT(trace.times().back() - trace.times().front(), 3300);
    for (std::size_t position = 0; position < trace.times().size(); ++position)
      EXPECT_EQ(trace.sample(position, 0).power_w, std::fmod(trace.times()[position], 1000));
  }
}

TEST(Trace, GoesOnAfterTheClockIsSetBack) {
  Trace trace;
  trace.add(90'000, at_watts(1), 16);
  trace.add(10, at_watts(2), 16);
  EXPECT_EQ(trace.times(), std::vector{10.0});
}

TEST(NaturalOrder, PutsNumbersInOrderAndIsAStrictOrder) {
  const std::vector<std::string> names{"a",        "gpu",       "gpu2",   "gpu9-b", "gpu10",
                                       "gpu10-a2", "gpu10-a11", "gpu100", "gpua"};
  EXPECT_TRUE(std::ranges::is_sorted(names, NaturalOrder()));
  expect_property([] {
    const auto name = rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("019a-"))));
    const std::string a = *name;
    const std::string b = *name;
    const std::string c = *name;
    const NaturalOrder before;
    RC_ASSERT(before(a, b) + before(b, a) == (a == b ? 0 : 1));
    RC_ASSERT(!(before(a, b) && before(b, c)) || before(a, c));
  });
}

TEST(LiveFleet, AnOlderPulseFromAnotherHubDoesNotReplaceANewerOne) {
  LiveFleet fleet(Seconds(60));
  const auto profile = std::make_shared<NodeProfile>(NodeProfile{.gpus = {{}, {}}});
  fleet.apply({.members = {{.name = "n", .profile_digest = "d", .profile = profile}}});
  fleet.hear("n", 2, {"d", at_watts(200)}, 10);
  fleet.hear("n", 1, {"d", at_watts(100)}, 11);
  EXPECT_EQ(fleet.node("n")->pulse.at(0).readings.power_w, 200);
  fleet.apply({.is_whole = true});
  EXPECT_EQ(fleet.node("n"), nullptr);
}

TEST(LiveFleet, ANodeFallsSilentOnTimeAfterTheClockIsSetBack) {
  LiveFleet fleet(Seconds(60));
  fleet.apply({.members = {{.name = "n", .profile = std::make_shared<NodeProfile>()}}});
  fleet.hear("n", 1, {}, 90'000);
  fleet.keep_time(1000);
  EXPECT_FALSE(fleet.is_silent(*fleet.node("n"), 1059));
  EXPECT_TRUE(fleet.is_silent(*fleet.node("n"), 1061));
}

TEST(LiveFleet, AnIncidentOfManyNodesIsSilencedUntilTheFirstOfTheirSilencesEnds) {
  LiveFleet fleet(Seconds(60));
  const FleetIncident whole{.id = 7, .nodes = {"a", "b"}};
  fleet.apply({.silences = {{.id = 1, .node = "a", .until = 100}, {.id = 2, .node = "a", .until = 50}}});
  EXPECT_FALSE(fleet.silenced_until(whole, 10));
  fleet.apply({.silences = {{.id = 3, .node = "b", .until = 200}}});
  EXPECT_EQ(fleet.silenced_until(whole, 10), 100);
  fleet.apply({.silences = {{.id = 1, .node = "a", .until = 5}}});
  EXPECT_EQ(fleet.silenced_until(whole, 10), 50);
  EXPECT_FALSE(fleet.silenced_until(whole, 50));
  fleet.apply({.silences = {{.id = 4, .incident = 7, .until = 70}}});
  EXPECT_EQ(fleet.silenced_until(whole, 10), 70);
}

TEST(Keyring, ACredentialPassesToANewNameWhicheverComesFirst) {
  const std::string hash = hash_of_secret("secret");
  Keyring keyring;
  keyring.apply({.members = {{.name = "old", .credential_hash = hash}}});
  keyring.apply({.members = {{.name = "new", .credential_hash = hash},
                             {.name = "old", .standing = Standing::forgotten, .credential_hash = hash}}});
  ASSERT_NE(keyring.node_of("secret"), nullptr);
  EXPECT_EQ(*keyring.node_of("secret"), "new");
}

Report some_report(const std::string& text) {
  return {.node = "gpu01",
          .serial = 7,
          .pulse = {"digest", at_watts(612.3F)},
          .profile = NodeProfile{.gpus = {{.index = 0}}, .incidents = {{1, {.id = "gpu-off-bus", .summary = text}, 5}}},
          .records = {{.step = Step{.at = 1.5, .cause = text}}}};
}

TEST(Reports, AnyTextSurvivesTheTripAsAscii) {
  expect_property([](const std::string& text) {
    const std::string sent = encode(some_report(text));
    RC_ASSERT(std::ranges::all_of(sent, [](char c) { return c >= ' '; }));
    const auto read = decode<Report>(sent);
    RC_ASSERT(read && check_report(*read) && encode(*read) == sent);
  });
}

TEST(Reports, ADamagedOneIsRefusedWithAReasonOrReadsTheSameAgain) {
  expect_property([] {
    std::string sent = encode(some_report("text"));
    for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits)
      sent[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, sent.size()))] =
          *rc::gen::elementOf(std::string("{}[]\",:-e9x"));
    const auto read = decode<Report>(sent);
    RC_ASSERT((read ? encode(decode<Report>(encode(*read)).value()) == encode(*read) : !read.error().message.empty()));
  });
}

TEST(Queries, AnyEscapedTextComesBackAsItWas) {
  expect_property([](const std::string& text) {
    const std::vector<Parameter> parameters{{"q"}};
    RC_ASSERT(Query::read("q=" + url_escaped(text), parameters).value().text("q").value_or("") == text);
    RC_ASSERT(url_unescaped(text).size() <= text.size());
  });
}

}  // namespace
}  // namespace gpuward::fleet
