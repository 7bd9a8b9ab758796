#include "store/test_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <thread>

#include "base/files.h"
#include "base/statistics.h"
#include "codec/status_codec.h"
#include "store/sqlite.h"

namespace gpuward {
namespace {

using Row = Database::Row;

// One step for each schema version. A released step is never edited: add another.
constexpr auto kMigrations = std::to_array<std::string_view>({R"(
  CREATE TABLE record (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
  CREATE TABLE runs (id INTEGER PRIMARY KEY, level INTEGER NOT NULL, record TEXT NOT NULL);
  CREATE TABLE speeds (id INTEGER PRIMARY KEY, subject TEXT NOT NULL, millionths INTEGER NOT NULL);
  CREATE INDEX speeds_by_subject ON speeds (subject)
)"});

constexpr std::int64_t kRunsKept = 50;  // of each level
constexpr std::int64_t kSpeedsKept = 10;
constexpr std::int64_t kMostSpeeds = 50'000;

// SQLite's own locks keep the file whole. This one lets many prologs queue for it, and spares readers a journal that
// they may have no right to. Anyone can hold it, so nobody waits long.
Fd queue_for(const std::string& path, int kind) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | (kind == LOCK_EX ? O_CREAT : 0), 0644));
  const Deadline deadline = deadline_in(Seconds(kind == LOCK_EX ? 5 : 0.25));
  while (file && ::flock(file.get(), kind | LOCK_NB) != 0 && time_left(deadline) > Seconds(0))
    std::this_thread::sleep_for(Seconds(0.002));
  return file;
}

Result<void> read(const std::string& path, const std::function<void(Database&)>& query) {
  if (!path_exists(path)) return {};
  const Fd turn = queue_for(path, LOCK_SH);
  Database database(path, Database::Access::read);
  const std::int64_t version = database.version();
  if (version > std::ssize(kMigrations))
    return fail("{}: it has schema version {}, and this gpuward reads {}", path, version, kMigrations.size());
  if (version > 0) query(database);
  if (database.error()) return fail("{}: {}", path, database.error()->message);
  return {};
}

template <class T>
T record_in(Database& database, const Row& row) {
  auto record = from_json<T>(row.text(0).value_or(""));
  if (!record) database.fail_as_damaged(record.error().message);
  return std::move(record).value_or(T{});
}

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

Result<TestRecord> TestStore::read_record() const {
  TestRecord record;
  return read(path_, [&](Database& database) { record = record_of(database); }).map([&] { return std::move(record); });
}

Result<std::vector<TestRun>> TestStore::read_runs() const {
  std::vector<TestRun> runs;
  const auto query = [&](Database& database) {
    database.run("SELECT record FROM runs ORDER BY id", {},
                 [&](const Row& row) { runs.push_back(record_in<TestRun>(database, row)); });
  };
  return read(path_, query).map([&] { return std::move(runs); });
}

Result<void> TestStore::recall_usual_speeds(std::vector<TestResult>& results) const {
  return read(path_, [&](Database& database) {
    for (TestResult& result : results) {
      if (!result.speed) continue;
      std::vector<double> speeds;
      database.run("SELECT millionths FROM speeds WHERE subject = ?", {subject_of(result)},
                   [&](const Row& row) { speeds.push_back(static_cast<double>(row.number(0).value_or(0)) / 1e6); });
      result.usual_speed = median(std::move(speeds));
    }
  });
}

std::array<std::int64_t, 3> TestStore::stamp() const {
  // Timestamps can be coarser than two writes are apart, so this reads SQLite's count of changes too.
  constexpr off_t kChangeCounterAt = 24;
  const auto file = open_to_read(path_);
  struct stat status {};
  std::uint32_t changes = 0;
  if (!file || ::fstat(file->get(), &status) != 0 ||
      ::pread(file->get(), &changes, sizeof changes, kChangeCounterAt) < 0)
    return {};
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, changes};
}

Result<void> TestStore::update(const std::function<void(TestRecord&)>& change, const TestRun* run,
                               bool new_baseline) const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) return fail("{}: {}; --state-dir names another folder", folder_, error.message());
  const Fd turn = queue_for(path_, LOCK_EX);
  if (!turn) return fail("{}: {}", path_, errno_text());
  Database database(path_, Database::Access::write);
  database.migrate(kMigrations);
  database.run("BEGIN IMMEDIATE");
  TestRecord record = record_of(database);
  change(record);
  database.run("INSERT OR REPLACE INTO record VALUES (1, ?)", {to_json(record)});
  if (run != nullptr) write_run(database, *run, new_baseline);
  database.run("COMMIT");
  if (!database.error()) return {};

  const std::string kept = fmt::format("{}.damaged-{}", path_, format_utc(unix_time_now(), "%Y%m%dT%H%M%SZ"));
  if (database.is_damaged() && !path_exists(kept) && std::rename(path_.c_str(), kept.c_str()) == 0)
    return fail("{}: {}; it is kept as {}, and a new one is begun", path_, database.error()->message, kept);
  return fail("{}: {}", path_, database.error()->message);
}

}  // namespace gpuward
