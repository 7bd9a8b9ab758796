#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "views/record_tables.h"
#include "views/report_views.h"
#include "views/test_views.h"

namespace gpuward {
namespace {

std::string figure(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

// "3052", or "2990 to 3061" where they differ.
std::string range_of(const std::vector<const TestResult*>& results, std::string_view unit, const auto& value_of) {
  std::vector<double> values;
  for (const TestResult* result : results) {
    if (const auto value = value_of(*result)) values.push_back(static_cast<double>(*value));
  }
  if (values.empty()) return "";
  const auto [least, most] = std::ranges::minmax(values);
  return figure(least) + (figure(least) == figure(most) ? "" : " to " + figure(most)) + std::string(unit);
}

// "7 passed, 1 hung".
std::string tally(const std::vector<const TestResult*>& results) {
  std::map<TestEnd, int> counts;
  for (const TestResult* result : results) ++counts[result->end];
  std::vector<std::string> parts;
  for (const auto& [end, count] : counts) {
    const std::string words = replace_all(name_of(end), "-", " ");
    parts.push_back(counts.size() == 1 ? words : fmt::format("{} {}", count, words));
  }
  return join(parts, ", ");
}

std::vector<std::string> row_of(TestKind kind, const std::vector<const TestResult*>& results) {
  const std::string speed = range_of(results, fmt::format(" {}", traits_of(kind).unit),
                                     [](const TestResult& result) { return result.speed; });
  const std::string covered = range_of(results, " MiB", [](const TestResult& result) {
    return result.bytes && result.kind == TestKind::memory ? Number(*result.bytes >> 20) : std::nullopt;
  });
  return {std::string(name_of(kind)),
          tally(results),
          speed + covered,
          range_of(results, "%",
                   [](const TestResult& result) {
                     return result.speed && result.ceiling ? Number(100 * *result.speed / *result.ceiling)
                                                           : std::nullopt;
                   }),
          range_of(results, " W",
                   [](const TestResult& result) { return result.load ? result.load->power_w : std::nullopt; }),
          range_of(results, " C",
                   [](const TestResult& result) { return result.load ? result.load->hottest_c : std::nullopt; })};
}

std::string table_of(const TestRun& run, const Style& style) {
  std::map<TestKind, std::vector<const TestResult*>> by_test;
  for (const TestResult& result : run.results) by_test[result.kind].push_back(&result);
  Table rows{{"Test", "Result", "Measured", "Of ceiling", "Power", "Hottest"}};
  for (const auto& [kind, results] : by_test) rows.push_back(row_of(kind, results));
  for (const CommandResult& command : run.commands)
    rows.push_back({command.name, replace_all(name_of(command.end), "-", " "), "", "", "", ""});
  return rows.size() == 1 ? "" : plain_table(rows, style);
}

}  // namespace

std::string render_test_text(const TestRun& run, const NodeReport& node, const Style& style) {
  std::vector<std::string> gpus;
  for (const TestResult& result : run.results) add_once(gpus, result.device.gpu);
  return render_text(Report{.nodes = {node}}, style) +
         fmt::format("\nLevel {} on {}, in {}\n", run.level, counted(std::ssize(gpus), "GPU"),
                     format_duration(Seconds(run.seconds))) +
         table_of(run, style);
}

Table test_rows(std::span<const TestRun> runs) {
  Table rows{{"Started (UTC)", "Level", "Lasted", "Verdict", "Results", "Did not pass"}};
  for (const TestRun& run : runs) {
    std::vector<const TestResult*> results;
    std::vector<std::string> failed;
    for (const TestResult& result : run.results) {
      if (result.end != TestEnd::not_applicable) results.push_back(&result);
      if (result.end > TestEnd::not_run && failed.size() < 4)
        add_once(failed, fmt::format("{} on {}", name_of(result.kind), result.device.label()));
    }
    for (const CommandResult& command : run.commands) {
      if (command.end == CommandResult::End::failed) failed.push_back(command.name);
    }
    rows.push_back({format_utc(run.started_at, "%F %T"), std::to_string(run.level),
                    format_duration(Seconds(run.seconds)), std::string(name_of(run.verdict)), tally(results),
                    join(failed, ", ")});
  }
  return rows;
}

std::string render_past_tests_text(const std::vector<TestRun>& runs, const Style& style) {
  return runs.empty() ? "No tests.\n" : plain_table(test_rows(runs), style);
}

}  // namespace gpuward
