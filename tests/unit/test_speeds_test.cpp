#include "rules/test_speeds.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

namespace gpuward {
namespace {

TEST(TestSpeeds, ARealH100IsWellClearOfTheLimitsOnItsCeilings) {
  const char* fixtures = std::getenv("GPUWARD_FIXTURES");
  ASSERT_NE(fixtures, nullptr);
  const auto run =
      nlohmann::json::parse(std::ifstream(std::string(fixtures) + "/../recordings/h100-580-test-level-3.json"));
  int judged = 0;
  for (const auto& recorded : run["test"]["results"]) {
    if (recorded["speed"].is_null()) continue;
    const auto at = [&](double share) {
      return TestResult{.kind = enum_named<TestKind>(recorded["test"].get<std::string>()).value_or(TestKind::context),
                        .speed = recorded["speed"].get<double>() * share,
                        .ceiling = recorded["ceiling"].get<double>(),
                        .setting = "H100"};
    };
    EXPECT_FALSE(judge_speed(at(0.7), {})) << recorded;
    EXPECT_TRUE(judge_speed(at(0.2), {})) << recorded;
    ++judged;
  }
  EXPECT_EQ(judged, 7);
}

}  // namespace
}  // namespace gpuward
