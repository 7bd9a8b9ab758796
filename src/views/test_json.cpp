// Part of the JSON contract: fields may be added, and never changed. docs/test.md describes it.

#include <cmath>

#include "views/json_records.h"
#include "views/test_views.h"

namespace gpuward {
namespace {

using json_parts::Json;
using json_parts::or_null;
using json_parts::run_json;

Json rounded(Decimal value) {
  return value ? Json(std::round(*value * 1000) / 1000) : Json();
}

Json result_json(const TestResult& result) {
  const TestLoad load = result.load.value_or(TestLoad{});
  const std::string_view unit = traits_of(result.kind).unit;
  return {{"test", name_of(result.kind)},
          {"index", or_null(result.device.index)},
          {"gpu", result.device.gpu},
          {"mig", or_null(result.device.mig)},
          {"peer", result.peer ? Json(result.peer->gpu) : Json()},
          {"result", name_of(result.end)},
          {"detail", or_null(result.detail)},
          {"seconds", rounded(result.seconds)},
          {"bytes", or_null(result.bytes)},
          {"speed", rounded(result.speed)},
          {"unit", unit.empty() ? Json() : Json(unit)},
          {"ceiling", rounded(result.ceiling)},
          {"usual_speed", rounded(result.usual_speed)},
          {"power_w", rounded(load.power_w)},
          {"power_limit_w", rounded(load.power_limit_w)},
          {"temperature_c", or_null(load.hottest_c)},
          {"sm_clock_mhz", or_null(load.sm_clock_mhz)}};
}

}  // namespace

namespace json_parts {

Json run_json(const TestRun& run) {
  Json results = Json::array();
  for (const TestResult& result : run.results) results.push_back(result_json(result));
  Json commands = Json::array();
  for (const CommandResult& command : run.commands) {
    commands.push_back({{"name", command.name},
                        {"result", name_of(command.end)},
                        {"detail", or_null(command.detail)},
                        {"seconds", rounded(command.seconds)}});
  }
  return {{"level", run.level},
          {"started_at", format_utc(run.started_at, "%FT%TZ")},
          {"seconds", rounded(run.seconds)},
          {"verdict", name_of(run.verdict)},
          {"results", results},
          {"commands", commands}};
}

}  // namespace json_parts

std::string render_test_json(const TestRun& run, const NodeReport& node) {
  Json json = json_parts::report_json({.nodes = {node}});
  json["test"] = run_json(run);
  return json_parts::dump(json);
}

std::string render_past_tests_json(const std::vector<TestRun>& runs) {
  Json tests = Json::array();
  for (const TestRun& run : runs) tests.push_back(run_json(run));
  return json_parts::dump({{"schema", json_parts::kSchema}, {"tests", tests}});
}

}  // namespace gpuward
