#include "store/life_cycle_store.h"

namespace gpuward {
namespace {

using Row = Database::Row;

constexpr auto kMigrations = std::to_array<std::string_view>({R"(
  CREATE TABLE state (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
  CREATE TABLE steps (id INTEGER PRIMARY KEY, record TEXT NOT NULL)
)"});

constexpr std::int64_t kStepsKept = 2000;

}  // namespace

LifeCycleStore::LifeCycleStore(std::string state_dir) : database_(std::move(state_dir), "life-cycle.db", kMigrations) {}

Result<LifeCycle> LifeCycleStore::read_state() const {
  LifeCycle state;
  const auto query = [&](Database& database) {
    database.run("SELECT record FROM state", {}, [&](const Row& row) { state = record_in<LifeCycle>(database, row); });
  };
  return database_.read(query).map([&] { return std::move(state); });
}

Result<std::vector<Step>> LifeCycleStore::read_steps(std::int64_t after_id) const {
  std::vector<Step> steps;
  const auto query = [&](Database& database) {
    database.run("SELECT record, id FROM steps WHERE id > ? ORDER BY id", {after_id}, [&](const Row& row) {
      steps.emplace_back(record_in<Step>(database, row)).id = row.number(1).value_or(0);
    });
  };
  return database_.read(query).map([&] { return std::move(steps); });
}

Result<void> LifeCycleStore::write(const LifeCycle& state, const std::vector<Step>& new_steps) const {
  return database_.write([&](Database& database) {
    database.run("INSERT OR REPLACE INTO state VALUES (1, ?)", {to_json(state)});
    // Ids come from the date, so that they go on growing in a database that has been begun again.
    for (const Step& step : new_steps) {
      database.run("INSERT INTO steps SELECT max(?, coalesce(max(id), 0) + 1), ? FROM steps",
                   {static_cast<std::int64_t>(step.at * 1000), to_json(step)});
    }
    if (new_steps.empty()) return;
    database.run("DELETE FROM steps WHERE id IN (SELECT id FROM steps ORDER BY id DESC LIMIT -1 OFFSET ?)",
                 {kStepsKept});
  });
}

}  // namespace gpuward
