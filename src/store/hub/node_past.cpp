#include "store/hub/columns.h"
#include "store/hub/tables.h"

// What has been done on each node, and the reading of it by time.

namespace gpuward::fleet {
namespace {

constexpr std::int64_t kMostStepsOfANode = 4000;
constexpr std::int64_t kMostTestsOfANode = 400;

void trim(Sql& sql, std::string_view table, const std::string& node, std::int64_t most) {
  sql.send(fmt::format("DELETE FROM {0} WHERE id IN "
                       "(SELECT id FROM {0} WHERE node = ?1 ORDER BY at_ms DESC, id DESC LIMIT ?2 OFFSET ?2)",
                       table),
           {node, most});
}

Conditions newest_first(const PastQuery& query) {
  Conditions where;
  where.add("node = ?", query.node);
  where.add("at_ms >= ?", as_ms(query.since));
  where.add("at_ms < ?", as_ms(query.until));
  where.sql += " ORDER BY at_ms DESC, id DESC LIMIT " + where.bind(as_limit(query.limit));
  return where;
}

}  // namespace

void store_step(Sql& sql, const std::string& node, const Step& step) {
  sql.send("INSERT INTO steps (node, at_ms, phase, body) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
           {node, as_ms(step.at), Text(name_of(step.phase)), encode(step)});
}

void store_test(Sql& sql, const std::string& node, const TestRun& run) {
  // The prologs of several jobs can start their tests in one second.
  sql.send("INSERT INTO tests (node, at_ms, level, body, lasted_us) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING",
           {node, as_ms(static_cast<double>(run.started_at)), run.level, encode(run), as_ms(run.seconds * 1000)});
}

void trim_steps(Sql& sql, const std::string& node) {
  trim(sql, "steps", node, kMostStepsOfANode);
}

void trim_tests(Sql& sql, const std::string& node) {
  trim(sql, "tests", node, kMostTestsOfANode);
}

std::vector<NodeStep> find_steps(Sql& sql, const PastQuery& query) {
  const Conditions where = newest_first(query);
  std::vector<NodeStep> steps;
  sql.query("SELECT node, body FROM steps WHERE " + where.sql, where.values, [&](const Sql::Row& row) {
    steps.push_back({row.string(0), decoded<Step>(row, 1)});
  });
  return steps;
}

std::vector<NodeTest> find_tests(Sql& sql, const PastQuery& query) {
  const Conditions where = newest_first(query);
  std::vector<NodeTest> tests;
  sql.query("SELECT node, body FROM tests WHERE " + where.sql, where.values, [&](const Sql::Row& row) {
    tests.push_back({row.string(0), decoded<TestRun>(row, 1)});
  });
  return tests;
}

std::vector<Order> find_orders(Sql& sql, const PastQuery& query) {
  const Conditions where = newest_first(query);
  std::vector<Order> orders;
  select_orders(sql, where.sql, where.values, orders);
  sql.wait();
  return orders;
}

}  // namespace gpuward::fleet
