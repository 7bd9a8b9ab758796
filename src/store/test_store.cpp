#include "store/test_store.h"

#include "base/statistics.h"

namespace gpuward {
namespace {

using Row = Database::Row;

constexpr auto kMigrations = std::to_array<std::string_view>({R"(
  CREATE TABLE record (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
  CREATE TABLE runs (id INTEGER PRIMARY KEY, level INTEGER NOT NULL, record TEXT NOT NULL);
  CREATE TABLE speeds (id INTEGER PRIMARY KEY, subject TEXT NOT NULL, millionths INTEGER NOT NULL);
  CREATE INDEX speeds_by_subject ON speeds (subject)
)"});

constexpr std::int64_t kRunsKept = 50;  // of each level
constexpr std::int64_t kSpeedsKept = 10;
constexpr std::int64_t kMostSpeeds = 50'000;

TestRecord record_of(Database& database) {
  TestRecord record;
  database.run("SELECT record FROM record", {}, [&](const Row& row) { record = record_in<TestRecord>(database, row); });
  return record;
}

std::string subject_of(const TestResult& result) {
  return fmt::format("{} {} {} {}", name_of(result.kind), result.device.uuid(), result.peer ? result.peer->uuid() : "-",
                     result.setting);
}

void write_run(Database& database, const TestRun& run, bool new_baseline) {
  database.run("INSERT INTO runs (level, record) VALUES (?, ?)", {run.level, to_json(run)});
  database.run("DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE level = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
               {run.level, kRunsKept});
  for (const TestResult& result : run.results) {
    if (!result.speed || result.setting.empty() || (result.end != TestEnd::passed && !new_baseline)) continue;
    const std::string subject = subject_of(result);
    // The first ones stay, so that a GPU which fades slowly does not take the measure down with it.
    if (new_baseline) database.run("DELETE FROM speeds WHERE subject = ?", {subject});
    database.run(
        "INSERT INTO speeds (subject, millionths) SELECT ?1, ?2 WHERE (SELECT count(*) FROM speeds WHERE subject = ?1) "
        "< ?3",
        {subject, static_cast<std::int64_t>(*result.speed * 1e6), kSpeedsKept});
  }
  database.run("DELETE FROM speeds WHERE id <= (SELECT max(id) FROM speeds) - ?", {kMostSpeeds});
}

}  // namespace

TestStore::TestStore(std::string state_dir) : database_(std::move(state_dir), "tests.db", kMigrations) {}

Result<TestRecord> TestStore::read_record() const {
  TestRecord record;
  return database_.read([&](Database& database) { record = record_of(database); }).map([&] {
    return std::move(record);
  });
}

Result<std::vector<TestRun>> TestStore::read_runs() const {
  std::vector<TestRun> runs;
  const auto query = [&](Database& database) {
    database.run("SELECT record FROM runs ORDER BY id", {},
                 [&](const Row& row) { runs.push_back(record_in<TestRun>(database, row)); });
  };
  return database_.read(query).map([&] { return std::move(runs); });
}

Result<Page<TestRun>> TestStore::read_runs_after(Bookmark after, std::int64_t most) const {
  Page<TestRun> page;
  const auto query = [&](Database& database) {
    page = read_page<TestRun>(database, "SELECT id AS number, record FROM runs", after, most);
  };
  return database_.read(query).map([&] { return std::move(page); });
}

Result<void> TestStore::recall_usual_speeds(std::vector<TestResult>& results) const {
  return database_.read([&](Database& database) {
    for (TestResult& result : results) {
      if (!result.speed) continue;
      std::vector<double> speeds;
      database.run("SELECT millionths FROM speeds WHERE subject = ?", {subject_of(result)},
                   [&](const Row& row) { speeds.push_back(static_cast<double>(row.number(0).value_or(0)) / 1e6); });
      result.usual_speed = median(std::move(speeds));
    }
  });
}

Result<void> TestStore::update(const std::function<void(TestRecord&)>& change, const TestRun* run,
                               bool new_baseline) const {
  return database_.write([&](Database& database) {
    TestRecord record = record_of(database);
    change(record);
    database.run("INSERT OR REPLACE INTO record VALUES (1, ?)", {to_json(record)});
    if (run != nullptr) write_run(database, *run, new_baseline);
  });
}

}  // namespace gpuward
