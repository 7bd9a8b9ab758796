#include <algorithm>

#include "base/lists.h"
#include "store/hub/columns.h"
#include "store/hub/tables.h"

// What hubs hand to each other: who leads, their nodes' pulses, and the notices that the leader owes.

namespace gpuward::fleet {
namespace {

constexpr std::int64_t kPulsesKeptMs = 60'000;
constexpr std::int64_t kFirstReadMs = 10'000;  // what a hub reads it takes for just heard, and holds all at once
constexpr std::ptrdiff_t kPulsesInARow = 500;

std::string_view clock_ms(const Sql& sql) {
  return sql.is_postgres() ? "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)"
                           : "CAST((julianday('now') - 2440587.5) * 86400000 AS BIGINT)";
}

}  // namespace

HubWriter::Company HubWriter::heartbeat(const std::string& hub, Seconds lease) {
  if (!sql_.is_postgres()) return {.leads = true};
  const std::string name = as_key(hub);
  sql_.send(fmt::format("DELETE FROM hubs WHERE alive_until_ms < {}", clock_ms(sql_)));
  sql_.send(fmt::format("INSERT INTO hubs (name, alive_until_ms) VALUES (?1, {} + ?2) "
                        "ON CONFLICT (name) DO UPDATE SET alive_until_ms = excluded.alive_until_ms",
                        clock_ms(sql_)),
            {name, as_ms(lease.count())});
  sql_.send("UPDATE hubs SET leads = 1 WHERE name = ?1 AND NOT EXISTS (SELECT 1 FROM hubs WHERE leads = 1)", {name});
  Company company;
  sql_.query("SELECT name, leads FROM hubs", {}, [&](const Sql::Row& row) {
    if (row.text(0) == name) {
      company.leads = row.flag(1);
    } else {
      ++company.other_hubs;
    }
  });
  return company;
}

void HubWriter::leave(const std::string& hub) {
  sql_.send("DELETE FROM hubs WHERE name = ?1", {as_key(hub)});
}

// As readings that are too old to be read.
void HubWriter::prove_room() {
  sql_.send("DELETE FROM pulses WHERE at_ms = 0");
  sql_.send("INSERT INTO pulses (hub, at_ms, body) VALUES ('', 0, ?1)", {std::string(2 * kLargestReport, ' ')});
}

void HubWriter::share(const std::string& hub, const std::vector<SharedPulse>& pulses) {
  if (pulses.empty()) return;
  sql_.send(fmt::format("DELETE FROM pulses WHERE at_ms < {} - ?1", clock_ms(sql_)), {kPulsesKeptMs});
  for (auto first = pulses.begin(); first != pulses.end();) {
    const auto last = first + std::min(kPulsesInARow, pulses.end() - first);
    sql_.send(fmt::format("INSERT INTO pulses (hub, at_ms, body) VALUES (?1, {}, ?2)", clock_ms(sql_)),
              {hub, encode(std::vector<SharedPulse>(first, last))});
    first = last;
  }
}

// Writers take turns, so no row appears later with a lesser id.
std::vector<SharedPulse> find_pulses(Sql& sql, const std::string& hub, std::int64_t& last_id) {
  std::vector<SharedPulse> pulses;
  sql.query(fmt::format("SELECT id, CASE WHEN hub <> ?2 AND at_ms >= {} - ?3 THEN body END FROM pulses "
                        "WHERE id > ?1 ORDER BY id",
                        clock_ms(sql)),
            {last_id, hub, last_id == 0 ? kFirstReadMs : kPulsesKeptMs}, [&](const Sql::Row& row) {
              last_id = row.integer(0);
              append(pulses, decoded<std::vector<SharedPulse>>(row, 1));
            });
  return pulses;
}

void HubWriter::add_notice(const std::string& target, const std::string& body) {
  sql_.send("INSERT INTO notices (target, made_at, body) VALUES (?1, ?2, ?3)", {as_key(target), second(), body});
}

void HubWriter::remove_notice(std::int64_t id) {
  sql_.send("DELETE FROM notices WHERE id = ?1", {id});
}

std::vector<HubNotice> find_notices(Sql& sql, const std::string& target, std::int64_t limit) {
  std::vector<HubNotice> notices;
  sql.query("SELECT id, body, made_at FROM notices WHERE target = ?1 ORDER BY id LIMIT ?2",
            {as_key(target), as_limit(limit)}, [&](const Sql::Row& row) {
              notices.push_back({row.integer(0), target, row.string(1), row.integer(2)});
            });
  return notices;
}

}  // namespace gpuward::fleet
