#pragma once

#include <string>
#include <vector>

#include "base/hash.h"
#include "codec/status_codec.h"
#include "store/sqlite.h"

namespace gpuward {

// How far a reader has come in a table whose rows are numbered as they are added.
struct Bookmark {
  std::int64_t number = 0;
  std::uint64_t hash = 0;  // of that row, to tell when the table has been begun again

  bool operator==(const Bookmark&) const = default;
};

template <class T>
struct Page {
  std::vector<T> records;  // without any that cannot be read
  Bookmark end;
};

// `rows` is a query with the columns `number` and `record`.
template <class T>
Page<T> read_page(Database& database, std::string_view rows, Bookmark after, std::int64_t most) {
  const auto hash_of = [](const Database::Row& row) { return stable_hash(row.view(1).value_or("")); };
  const std::string query =
      fmt::format("SELECT number, record FROM ({}) WHERE number > ? ORDER BY number LIMIT ?", rows);
  Page<T> page;
  database.run(query, {after.number - 1, Number(1)}, [&](const Database::Row& row) {
    if (row.number(0) > after.number || hash_of(row) == after.hash) page.end = after;
  });
  database.run(query, {page.end.number, most}, [&](const Database::Row& row) {
    page.end = {row.number(0).value_or(0), hash_of(row)};
    if (auto record = from_json<T>(row.view(1).value_or(""))) page.records.push_back(std::move(*record));
  });
  return page;
}

}  // namespace gpuward
