#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "model/gpu.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuward {

// A connection that keeps its first error and does nothing after it, so that a run of statements needs one check.
class Database {
 public:
  using Value = std::variant<Number, Text>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] Number number(int column) const;
    [[nodiscard]] Decimal decimal(int column) const;
    [[nodiscard]] Text text(int column) const;
    [[nodiscard]] std::optional<std::string_view> view(int column) const;  // valid until the next row

   private:
    sqlite3_stmt* statement_;
  };

  enum class Access { read, write, write_alone };  // write_alone needs no space on the disk to open

  Database(const std::string& path, Access access);

  // Values are always bound, never put into the SQL.
  void run(std::string_view sql, std::initializer_list<Value> values = {},
           const std::function<void(const Row&)>& on_row = {});

  // One statement, which stays compiled for the next time. It need not use all the values. `on_row` must run no other.
  void run_cached(std::string_view sql, std::span<const Value> values, const std::function<void(const Row&)>& on_row);

  // Runs the steps that the database has not had, each with its new version in one transaction.
  void migrate(std::span<const std::string_view> steps);
  [[nodiscard]] std::int64_t version();

  // Records damage that SQLite itself cannot see.
  void fail_as_damaged(std::string why);

  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  [[nodiscard]] bool is_damaged() const { return damaged_; }
  [[nodiscard]] int status() const { return status_; }  // SQLite's code for the error
  void forget_error();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void check(int status);
  Statement prepare(std::string_view& sql);  // takes the first statement from `sql`
  void step(sqlite3_stmt* statement, std::span<const Value> values, const std::function<void(const Row&)>& on_row);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> cache_;
  std::optional<Error> error_;
  int status_ = 0;
  bool damaged_ = false;
};

// Renames a damaged database, with its log, so that a new one can be begun. Gives its new name.
Text set_aside(const std::string& path);

}  // namespace gpuward
