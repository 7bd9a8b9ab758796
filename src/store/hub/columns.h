#pragma once

#include <string>
#include <string_view>

#include "codec/fleet_codec.h"
#include "store/hub/sql.h"

// Values on their way into columns, and out.

namespace gpuward::fleet {

// For a column with an index, which takes only so much. A long text becomes its start and a hash of the whole.
std::string as_key(std::string_view text);
inline Text optional_key(const Text& text) {
  return text ? Text(as_key(*text)) : std::nullopt;
}

// Rounded, and kept so small that a few can be added up.
Number as_whole(Decimal value, double factor = 1);
inline Number as_ms(Decimal seconds) {
  return as_whole(seconds, 1000);
}
inline Decimal scaled_down(Decimal value, double factor) {
  return value ? Decimal(*value / factor) : std::nullopt;
}

// SQLite takes a negative limit for none, and PostgreSQL for an error.
inline Number as_limit(std::int64_t limit) {
  return limit < 0 ? 0 : limit;
}

// "?3, ?4, ?5".
std::string placeholders(std::size_t first, std::size_t count);

// One row that cannot be read must not keep a hub from all the others.
template <class T>
T decoded(const Sql::Row& row, int column) {
  const Text text = row.text(column);
  return text ? decode<T>(*text).value_or(T{}) : T{};
}

// A WHERE clause with only what is asked for, so that the right index is used.
struct Conditions {
  std::string sql = "1 = 1";
  Sql::Values values;

  // Each "?" in it stands for the value. It is left out if there is none.
  template <class T>
  void add(std::string_view condition, const std::optional<T>& value) {
    if (value) add(condition, bind(value));
  }
  void add(std::string_view condition, const std::string& placeholder = "");
  std::string bind(Database::Value value);  // gives its placeholder
};

}  // namespace gpuward::fleet
