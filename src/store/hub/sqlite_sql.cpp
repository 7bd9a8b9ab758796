#include "store/hub/sql.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "base/files.h"

namespace gpuward::fleet {
namespace {

constexpr std::chrono::milliseconds kPatience{10'000};

class SqliteRow final : public Sql::Row {
 public:
  explicit SqliteRow(const Database::Row& row) : row_(row) {}
  [[nodiscard]] Number number(int column) const override { return row_.number(column); }
  [[nodiscard]] Decimal decimal(int column) const override { return row_.decimal(column); }

 private:
  [[nodiscard]] std::optional<std::string_view> stored(int column) const override { return row_.view(column); }

  const Database::Row& row_;
};

class SqliteSql final : public Sql {
 public:
  explicit SqliteSql(const std::string& path) : database_(path, Database::Access::write) {
    database_.run(fmt::format("PRAGMA busy_timeout = {}", kPatience.count()));
    // Of two processes that change a new file's mode at once, one is refused without waiting.
    for (const Deadline deadline = deadline_in(kPatience);; database_.forget_error()) {
      database_.run("PRAGMA journal_mode = WAL");
      if (database_.status() != SQLITE_BUSY || time_left(deadline) == Seconds(0)) break;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    database_.run(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -16384;"
        "PRAGMA journal_size_limit = 67108864");
  }

  [[nodiscard]] bool is_postgres() const override { return false; }
  void begin(Purpose purpose) override { send(purpose == Purpose::write ? "BEGIN IMMEDIATE" : "BEGIN"); }
  void wait() override {}

  bool roll_back() override {
    if (database_.error() && !holds_against_the_change(database_.status())) return false;
    database_.forget_error();
    database_.run("ROLLBACK");
    return !database_.error();
  }

  [[nodiscard]] std::optional<Error> error() const override { return database_.error(); }

 private:
  static bool holds_against_the_change(int status) { return status == SQLITE_CONSTRAINT || status == SQLITE_TOOBIG; }

  void submit(std::string_view sql, const Values& values, OnRow on_row) override {
    database_.run_cached(sql, values, [&](const Database::Row& row) {
      if (on_row) on_row(SqliteRow(row));
    });
  }

  Database database_;
};

// SQLite would let everyone read a new file. It gives its log the mode and the owner of the database.
Result<void> create_privately(const std::string& folder, const std::string& path) {
  // To close a file drops the locks that any thread has on it, so none may open the database meanwhile.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return fail("cannot make its folder: {}", error.message());
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return errno == EEXIST ? Result<void>() : fail("{}", errno_text());
  // Root may add the first token for a hub that runs as the folder's owner.
  struct stat owner {};
  if (::geteuid() == 0 && ::stat(folder.c_str(), &owner) == 0 && owner.st_uid != 0 &&
      ::fchown(file.get(), owner.st_uid, owner.st_gid) != 0) {
    return fail("cannot give it to its folder's owner: {}", errno_text());
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Sql>> open_sqlite(const std::string& folder) {
  const std::string path = folder + "/hub.db";
  if (const auto made = create_privately(folder, path); !made) return fail(made.error());
  auto sql = std::make_unique<SqliteSql>(path);
  if (const auto error = sql->error()) return fail(*error);
  return sql;
}

}  // namespace gpuward::fleet
