#include "fleet/notices.h"

#include <map>

#include "property.h"

namespace gpuward::fleet {
namespace {

using Words = std::vector<std::string>;

constexpr double kReceived = 1'000'000;

struct Notices : testing::Test {
  Words at(double seconds_later, Occasion occasion = {}) {
    occasion.now = kReceived + seconds_later;
    occasion.wait = Seconds(10);
    const auto tidings = tidings_of(incident, audiences, occasion);
    if (!tidings) return {};
    incident.told = tidings->told;
    incident.is_settled = tidings->is_settled;
    Words words;
    for (const News& news : tidings->news)
      words.push_back(news.target + ' ' + std::string(name_of(news.kind)) + ' ' + std::string(name_of(news.told_as)));
    return words;
  }
  void clear(double seconds_later) { incident.cleared_at = static_cast<std::int64_t>(kReceived + seconds_later); }

  std::vector<Audience> audiences{{"chat", Severity::warning}, {"pager", Severity::critical}};
  FleetIncident incident{.finding = {.severity = Severity::warning}, .received_at = kReceived};
};

TEST_F(Notices, AWarningThatTurnsCriticalIsToldOnceMoreAndReachesThePager) {
  EXPECT_EQ(at(9), Words{});
  EXPECT_EQ(at(10), Words{"chat opened warning"});
  EXPECT_EQ(at(11), Words{});
  incident.finding.severity = Severity::critical;
  EXPECT_EQ(at(12), (Words{"chat changed warning", "pager opened critical"}));
  incident.finding.severity = Severity::warning;
  EXPECT_EQ(at(13), Words{});
  EXPECT_FALSE(incident.is_settled);
  clear(14);
  EXPECT_EQ(at(14), (Words{"chat cleared critical", "pager cleared critical"}));
  EXPECT_TRUE(incident.is_settled);
}

TEST_F(Notices, OneThatClearsWithinTheWaitIsToldBothWays) {
  clear(2);
  EXPECT_EQ(at(3), Words{});
  EXPECT_EQ(at(10), (Words{"chat opened warning", "chat cleared warning"}));
}

TEST_F(Notices, ABacklogIsSettledInSilence) {
  clear(-3601);
  EXPECT_EQ(at(0), Words{});
  EXPECT_TRUE(incident.is_settled);
}

TEST_F(Notices, WithNoTargetsItIsSettledAtOnce) {
  audiences.clear();
  clear(1);
  EXPECT_EQ(at(1, {.may_tell_faults = false}), Words{});
  EXPECT_TRUE(incident.is_settled);
}

TEST_F(Notices, ASilenceDelaysAnOpeningAndNotAClearing) {
  EXPECT_EQ(at(20, {.is_silenced = true}), Words{});
  EXPECT_EQ(at(30), Words{"chat opened warning"});
  clear(40);
  EXPECT_EQ(at(40, {.is_silenced = true}), Words{"chat cleared warning"});
}

TEST_F(Notices, APartIsNotToldUnlessItWasAlready) {
  EXPECT_EQ(at(10, {.may_tell_faults = false}), Words{});
  EXPECT_EQ(at(10, {.was_a_part = true}), Words{});
  EXPECT_EQ(at(10), Words{"chat opened warning"});
  incident.part_of = 7;
  incident.finding.severity = Severity::critical;
  EXPECT_EQ(at(11), Words{});
  clear(12);
  EXPECT_EQ(at(12, {.may_tell_faults = false}), Words{"chat cleared warning"});
}

TEST_F(Notices, WhateverHappensEachTargetHearsNothingOrOneWholeStory) {
  const FleetIncident fresh = incident;
  expect_property([&](const std::vector<std::uint8_t>& turns) {
    incident = fresh;
    std::map<std::string, std::string> heard;
    const auto listen = [&](const Words& words) {
      for (const std::string& word : words) {
        const std::size_t space = word.find(' ');
        heard[word.substr(0, space)] += word.substr(space + 1, 2);
      }
    };
    double now = 0;
    for (const unsigned turn : turns) {
      now += 3;
      incident.finding.severity = (turn & 1U) != 0 ? Severity::critical : Severity::warning;
      incident.part_of = (turn & 6U) == 6 ? Number(7) : std::nullopt;
      if (turn > 240) clear(now);
      listen(at(now, {.may_tell_faults = (turn & 8U) == 0, .is_silenced = (turn & 48U) == 48}));
    }
    clear(now);
    listen(at(now + 10));
    RC_ASSERT(incident.is_settled);
    for (const auto& each : heard) RC_ASSERT(each.second == "opcl" || each.second == "opchcl");
  });
}

TEST(Sequels, PausesGrowAndAServerIsObeyedWithinAnHour) {
  const auto pause = [](const Attempt& attempt) {
    EXPECT_EQ(sequel_of(attempt).kind, Sequel::Kind::retry);
    return sequel_of(attempt).pause.count();
  };
  EXPECT_EQ(pause({}), 1);
  EXPECT_EQ(pause({.status = 503, .earlier_failures = 3}), 8);
  EXPECT_EQ(pause({.status = 408, .earlier_failures = 5000}), 300);
  EXPECT_EQ(pause({.status = 429, .retry_after = Seconds(900)}), 900);
  EXPECT_EQ(pause({.status = 429, .retry_after = Seconds(1e6)}), 3600);
}

TEST(Sequels, ARefusalOrADayOfFailureEndsIt) {
  EXPECT_EQ(sequel_of({.status = 404}).kind, Sequel::Kind::give_up);
  EXPECT_EQ(sequel_of({.status = 503, .age = Seconds(86'000)}).kind, Sequel::Kind::retry);
  EXPECT_EQ(sequel_of({.status = 503, .age = Seconds(86'401)}).kind, Sequel::Kind::give_up);
  EXPECT_EQ(sequel_of({.status = 204, .age = Seconds(86'401)}).kind, Sequel::Kind::delivered);
}

}  // namespace
}  // namespace gpuward::fleet
