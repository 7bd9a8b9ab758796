#include <fmt/core.h>

#include <algorithm>

#include "kubernetes/plan/sizing.h"
#include "kubernetes/survey/plugin_config.h"
#include "property.h"

namespace gpuward::k8s::setup {
namespace {

TEST(TimeSlicing, AllowsAsManyOfTheHeaviestAsFit) {
  expect_property([] {
    const double gpu_mib = *rc::gen::inRange(4'000, 200'000);
    std::vector<MeasuredUse> uses(*rc::gen::inRange(1, 6));
    for (MeasuredUse& use : uses)
      use = {.peak_memory_mib = *rc::gen::inRange(0, 30'000), .utilization = *rc::gen::inRange(0, 60) / 100.0};
    const auto fit = [&](std::int64_t count) {
      const auto n = static_cast<double>(count);
      return std::ranges::all_of(uses, [&](const MeasuredUse& use) {
        return n * *use.peak_memory_mib <= 0.9 * gpu_mib + 0.1 && n * *use.utilization <= 1.001;
      });
    };
    const std::int64_t replicas = allowance_for(uses, gpu_mib).value().replicas;
    RC_ASSERT(fit(replicas));
    RC_ASSERT(replicas == kMostReplicasAdvised || !fit(replicas + 1));
  });
}

TEST(MeasuredUse, ReadsEveryJobOfEveryNodeAndRefusesACutOne) {
  expect_property([] {
    const int memory = *rc::gen::inRange(1, 100'000);
    const auto document = [&](std::string_view node) {
      return fmt::format(
          R"({{"schema": 1, "jobs": [{{"id": "a/b", "peak_memory_mib": {}, "utilization_percent": null}}], "source": {{"node": "{}"}}}})",
          memory, node);
    };
    const auto uses = parse_measured_use(document("one") + '\n' + document("two")).value();
    RC_ASSERT(uses.size() == 2U && uses[0].node == "one" && uses[1].node == "two");
    RC_ASSERT(uses[1].peak_memory_mib == memory && !uses[1].utilization);
    const std::string whole = document("one");
    RC_ASSERT(!parse_measured_use(whole.substr(0, *rc::gen::inRange<std::size_t>(0, whole.size()))));
  });
}

TEST(PluginConfig, WhatIsWrittenIsValidAndSettled) {
  expect_property([] {
    const std::string before = *rc::gen::element<std::string>(
        "", "flags: {migStrategy: none}", "sharing: {mps: {resources: [{name: nvidia.com/gpu, replicas: 3}]}}",
        "sharing: {timeSlicing: {resources: [{name: nvidia.com/mig-1g.5gb, replicas: 2}]}}");
    const TimeSlicing slicing{*rc::gen::inRange(2, 50), *rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>()};
    const std::string after = with_time_slicing(before, slicing).value();
    RC_ASSERT(check_plugin_config(after).has_value());
    RC_ASSERT(with_time_slicing(after, slicing).value() == after);
    RC_ASSERT((before.find("mig") == std::string::npos) == (after.find("mig") == std::string::npos));
  });
}

}  // namespace
}  // namespace gpuward::k8s::setup
