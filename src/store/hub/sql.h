#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/sqlite.h"

namespace gpuward::fleet {

// A connection to SQLite or to PostgreSQL. It keeps its first error, and does nothing after it until it is rolled back.
// Statements name their values ?1, ?2 and so on. A text may hold any bytes.
class Sql {
 public:
  using Values = std::vector<Database::Value>;

  class Row {
   public:
    Row() = default;
    Row(const Row&) = delete;
    Row(Row&&) = delete;
    Row& operator=(const Row&) = delete;
    Row& operator=(Row&&) = delete;
    virtual ~Row() = default;

    [[nodiscard]] virtual Number number(int column) const = 0;
    [[nodiscard]] virtual Decimal decimal(int column) const = 0;
    [[nodiscard]] Text text(int column) const;

    // For columns that are never null.
    [[nodiscard]] std::int64_t integer(int column) const { return number(column).value_or(0); }
    [[nodiscard]] bool flag(int column) const { return integer(column) != 0; }
    [[nodiscard]] std::string string(int column) const { return text(column).value_or(""); }

   private:
    [[nodiscard]] virtual std::optional<std::string_view> stored(int column) const = 0;
  };
  using OnRow = std::function<void(const Row&)>;  // it must not use the connection

  // Both kinds of reader see one snapshot. What is polled is planned once, and a search each time, for its values.
  enum class Purpose { write, poll, search };

  Sql() = default;
  Sql(const Sql&) = delete;
  Sql(Sql&&) = delete;
  Sql& operator=(const Sql&) = delete;
  Sql& operator=(Sql&&) = delete;
  virtual ~Sql() = default;

  [[nodiscard]] virtual bool is_postgres() const = 0;
  virtual void begin(Purpose purpose) = 0;
  void commit() { query("COMMIT", {}, {}); }
  // Forgets the error too. False if the database was at fault, and the connection is of no more use.
  virtual bool roll_back() = 0;

  // Statements run in order, but perhaps only at the next wait(), so that many share one round trip.
  void send(std::string_view sql, Values values = {}, OnRow on_row = {});
  virtual void wait() = 0;
  void query(std::string_view sql, Values values, OnRow on_row);
  Number number(std::string_view sql, Values values = {});  // from the first column of the last row

  [[nodiscard]] virtual std::optional<Error> error() const = 0;

 private:
  virtual void submit(std::string_view sql, const Values& values, OnRow on_row) = 0;
};

Result<std::unique_ptr<Sql>> open_sqlite(const std::string& folder);
Result<std::unique_ptr<Sql>> open_postgres(const std::string& url);

}  // namespace gpuward::fleet
