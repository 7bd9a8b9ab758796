#include "store/sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <cstdio>

#include "base/files.h"
#include "base/text.h"

namespace gpuward {
namespace {

// A reader of a database in WAL mode must be able to create the log, unless it is told that nobody is writing.
std::string address_of(const std::string& path, Database::Access access) {
  std::string escaped = replace_all(replace_all(replace_all(path, "%", "%25"), "?", "%3f"), "#", "%23");
  const bool is_at_rest = access == Database::Access::read && !path_exists(path + "-wal");
  return fmt::format("file:{}{}{}", path.starts_with('/') ? "//" : "", escaped, is_at_rest ? "?immutable=1" : "");
}

}  // namespace

Number Database::Row::number(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL ? Number() : sqlite3_column_int64(statement_, column);
}

Decimal Database::Row::decimal(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL ? Decimal() : sqlite3_column_double(statement_, column);
}

std::optional<std::string_view> Database::Row::view(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(bytes, sqlite3_column_bytes(statement_, column));
}

Text Database::Row::text(int column) const {
  return Text(view(column));
}

Database::Database(const std::string& path, Access access) : connection_(nullptr, sqlite3_close) {
  constexpr int kBusyMs = 200;
  sqlite3* connection = nullptr;
  const int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int status = sqlite3_open_v2(address_of(path, access).c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  sqlite3_busy_timeout(connection, kBusyMs);
  if (access == Access::write_alone) run("PRAGMA locking_mode = EXCLUSIVE");
}

void Database::check(int status) {
  if (error_ || status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  error_ = Error{connection_ ? sqlite3_errmsg(connection_.get()) : sqlite3_errstr(status)};
  status_ = status;
  // The statements are constants, so one that does not compile has met tables that are not gpuward's.
  damaged_ = status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR;
}

void Database::fail_as_damaged(std::string why) {
  if (error_) return;
  error_ = Error{std::move(why)};
  damaged_ = true;
}

void Database::forget_error() {
  error_.reset();
  status_ = SQLITE_OK;
  damaged_ = false;
}

Database::Statement Database::prepare(std::string_view& sql) {
  sqlite3_stmt* prepared = nullptr;
  const char* rest = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, &rest));
  if (prepared != nullptr) sql.remove_prefix(rest - sql.data());
  return {prepared, sqlite3_finalize};
}

void Database::step(sqlite3_stmt* statement, std::span<const Value> values,
                    const std::function<void(const Row&)>& on_row) {
  int position = 0;
  for (const Value& value : values) {
    ++position;
    if (const auto* number = std::get_if<Number>(&value); number != nullptr && *number) {
      check(sqlite3_bind_int64(statement, position, **number));
    } else if (const auto* text = std::get_if<Text>(&value); text != nullptr && *text) {
      check(sqlite3_bind_text64(statement, position, (*text)->data(), (*text)->size(), SQLITE_STATIC, SQLITE_UTF8));
    }
  }
  int status = SQLITE_ROW;
  while (!error_ && (status = sqlite3_step(statement)) == SQLITE_ROW) {
    if (on_row) on_row(Row(statement));
  }
  check(status);
}

void Database::run(std::string_view sql, std::initializer_list<Value> values,
                   const std::function<void(const Row&)>& on_row) {
  while (!error_ && !trim(sql).empty()) {
    const Statement statement = prepare(sql);
    if (!statement) return;
    step(statement.get(), {values.begin(), values.size()}, on_row);
  }
}

void Database::run_cached(std::string_view sql, std::span<const Value> values,
                          const std::function<void(const Row&)>& on_row) {
  constexpr std::size_t kMostCached = 512;
  if (error_) return;
  auto found = cache_.find(sql);
  if (found == cache_.end()) {
    std::string_view rest = sql;
    Statement prepared = prepare(rest);
    if (!prepared) return;
    if (cache_.size() >= kMostCached) cache_.clear();
    found = cache_.emplace(sql, std::move(prepared)).first;
  }
  sqlite3_stmt* statement = found->second.get();
  step(statement, values.first(std::min<std::size_t>(values.size(), sqlite3_bind_parameter_count(statement))), on_row);
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

std::int64_t Database::version() {
  std::int64_t version = 0;
  run("PRAGMA user_version", {}, [&](const Row& row) { version = row.number(0).value_or(0); });
  return version;
}

void Database::migrate(std::span<const std::string_view> steps) {
  const std::int64_t found = version();
  if (!error_ && (found < 0 || found > std::ssize(steps))) {
    error_ = Error{fmt::format("it has schema version {}, and this gpuward knows {}: upgrade it", found, steps.size())};
  }
  for (std::int64_t step = found; !error_ && step < std::ssize(steps); ++step) {
    run(fmt::format("BEGIN IMMEDIATE; {}; PRAGMA user_version = {}; COMMIT", steps[step], step + 1));
  }
}

Text set_aside(const std::string& path) {
  std::string kept = fmt::format("{}.damaged-{}", path, format_utc(unix_time_now(), "%Y%m%dT%H%M%SZ"));
  if (path_exists(kept) || std::rename(path.c_str(), kept.c_str()) != 0) return std::nullopt;
  static_cast<void>(std::rename((path + "-wal").c_str(), (kept + "-wal").c_str()));
  static_cast<void>(std::remove((path + "-shm").c_str()));
  return kept;
}

}  // namespace gpuward
