#include "rules/test_speeds.h"

#include "base/statistics.h"

namespace gpuward {
namespace {

// Shares of the expected speed, below which there is a finding. docs/test.md has the table.
struct Limits {
  double warning;
  double critical;
};
struct Tolerance {
  Limits of_history;
  Limits of_siblings;
  double of_ceiling;
};

Tolerance tolerance_for(const TestResult& result) {
  switch (traits_of(result.kind).subject) {
    case TestTraits::Subject::memory:
      return {{0.85, 0.7}, {0.85, 0.7}, 0.6};
    case TestTraits::Subject::arithmetic:
      return {{0.85, 0.7}, {0.85, 0.7}, 0.2};
    case TestTraits::Subject::link:
      break;
  }
  // Over PCIe much depends on where host memory lies, and on what else the host is doing.
  const bool is_nvlink = result.peer && result.ceiling;
  return is_nvlink ? Tolerance{{0.85, 0.6}, {0.85, 0.6}, 0.4} : Tolerance{{0.6, 0.3}, {0.6, 0}, 0.2};
}

Decimal speed_of_siblings(const TestResult& result, const std::vector<TestResult>& all) {
  // Pairs without NVLink differ by design, with their places in the PCIe tree.
  if (result.peer && !result.ceiling) return std::nullopt;
  std::vector<double> speeds;
  for (const TestResult& other : all) {
    if (&other != &result && other.kind == result.kind && other.speed && other.setting == result.setting &&
        other.ceiling == result.ceiling)
      speeds.push_back(*other.speed);
  }
  // One slow GPU of three is in most of the pairs.
  return quantile(std::move(speeds), result.peer ? 0.75 : 0.5);
}

// A narrow slot, a low power limit or a set clock explains a speed, but may be nobody's choice. A GPU that has been
// accepted so has a history.
Decimal speed_of_its_model(const TestResult& result, const std::vector<TestResult>& all) {
  if (result.peer || result.usual_speed) return std::nullopt;
  std::vector<double> speeds;
  for (const TestResult& other : all) {
    if (other.kind == result.kind && other.speed && other.model == result.model) speeds.push_back(*other.speed);
  }
  return quantile(std::move(speeds), 0.25);
}

}  // namespace

std::optional<Slowness> judge_speed(const TestResult& result, const std::vector<TestResult>& all) {
  if (!result.speed || result.setting.empty()) return std::nullopt;
  std::optional<Slowness> worst;
  const auto compare = [&](Decimal expected, Limits limits, const char* against) {
    if (!expected || *result.speed >= *expected * limits.warning) return;
    const Severity severity = *result.speed < *expected * limits.critical ? Severity::critical : Severity::warning;
    if (!worst || severity > worst->severity) worst = {severity, *result.speed / *expected, against, *expected};
  };
  const Tolerance tolerance = tolerance_for(result);
  compare(result.usual_speed, tolerance.of_history, "its own earlier results");
  compare(speed_of_siblings(result, all), tolerance.of_siblings, "others like it");
  compare(speed_of_its_model(result, all), {0.6, 0},
          "most of its model here, whose slots, power limits or clocks differ");
  compare(result.ceiling, {tolerance.of_ceiling, 0}, "its ceiling");
  return worst;
}

}  // namespace gpuward
