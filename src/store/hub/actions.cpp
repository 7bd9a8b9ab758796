#include <algorithm>

#include "store/hub/columns.h"
#include "store/hub/tables.h"

// What operators do: orders and silences, and the audit of them.

namespace gpuward::fleet {

std::int64_t HubWriter::add_order(const Order& order) {
  Order stored = order;
  stored.id = std::max(sql_.number("SELECT max(id) FROM orders").value_or(0) + 1, *as_ms(now_));
  if (stored.given_at == 0) stored.given_at = second();
  sql_.send(
      "INSERT INTO orders (id, node, at_ms, body, revision) VALUES (?1, ?2, ?3, ?4, (SELECT * FROM next_revision))",
      {stored.id, as_key(order.node), as_ms(static_cast<double>(stored.given_at)), encode(stored)});
  return stored.id;
}

// A result that comes late takes the place of the hub's word that none came.
void HubWriter::end_order(const std::string& node, const OrderResult& result) {
  std::optional<Order> order;
  sql_.query(R"(
    UPDATE orders SET ended_at = ?3, outcome = ?4, detail = ?5, is_answered = 1,
      revision = (SELECT * FROM next_revision)
    WHERE id = ?1 AND node = ?2 AND is_answered = 0 RETURNING body)",
             {result.id, node, second(), Text(name_of(result.end)), result.detail},
             [&](const Sql::Row& row) { order = decoded<Order>(row, 0); });
  if (!order) return;
  audit({.who = node,
         .what = fmt::format("{}-result", name_of(order->kind)),
         .subject = node,
         .detail = fmt::format("{}{}{}", name_of(result.end), result.detail.empty() ? "" : ": ", result.detail)});
}

void HubWriter::expire_orders(std::int64_t given_before) {
  sql_.send(R"(
    UPDATE orders SET ended_at = ?2, outcome = 'unknown', detail = 'the node did not answer in time',
      revision = (SELECT * FROM next_revision)
    WHERE ended_at IS NULL AND at_ms < ?1)",
            {as_ms(static_cast<double>(given_before)), second()});
}

void select_orders(Sql& sql, std::string_view where, Sql::Values values, std::vector<Order>& orders) {
  sql.send(fmt::format("SELECT body, ended_at, outcome, detail FROM orders WHERE {}", where), std::move(values),
           [&orders](const Sql::Row& row) {
             auto order = decode<Order>(row.string(0));
             if (!order) return;
             order->ended_at = row.number(1);
             order->end = enum_named<NodeOutcome::End>(row.string(2));
             order->detail = row.text(3);
             orders.push_back(std::move(*order));
           });
}

std::int64_t HubWriter::add_silence(const Silence& silence) {
  constexpr std::string_view kAdd = R"(
    INSERT INTO silences (node, incident, ends_at, reason, made_by, made_at, revision)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT * FROM next_revision)) RETURNING id)";
  const std::int64_t made_at = silence.made_at != 0 ? silence.made_at : second();
  return sql_.number(kAdd, {silence.node, silence.incident, silence.until, silence.reason, silence.by, made_at})
      .value_or(0);
}

// It is dated back, so that it has ended for a hub whose clock is a little behind too.
bool HubWriter::end_silence(std::int64_t id) {
  constexpr std::int64_t kClockSlackS = 60;
  constexpr std::string_view kEnd = R"(
    UPDATE silences SET ends_at = ?3, revision = (SELECT * FROM next_revision)
    WHERE id = ?1 AND ends_at > ?2 RETURNING id)";
  return sql_.number(kEnd, {id, second(), second() - kClockSlackS}).has_value();
}

void select_silences(Sql& sql, std::string_view where, Number value, std::vector<Silence>& silences) {
  sql.send(
      fmt::format("SELECT id, node, incident, ends_at, reason, made_by, made_at FROM silences WHERE {} ORDER BY id",
                  where),
      {value}, [&silences](const Sql::Row& row) {
        silences.push_back(
            {row.integer(0), row.text(1), row.number(2), row.integer(3), row.string(4), row.string(5), row.integer(6)});
      });
}

void HubWriter::audit(const AuditEntry& entry) {
  sql_.send("INSERT INTO audit (done_at, who, address, what, subject, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            {entry.at != 0 ? entry.at : second(), entry.who, entry.from, entry.what, entry.subject, entry.detail});
}

std::vector<AuditEntry> find_audit(Sql& sql, std::int64_t limit, Number before_id) {
  std::vector<AuditEntry> entries;
  sql.query(
      "SELECT id, done_at, who, address, what, subject, detail FROM audit WHERE id < ?1 ORDER BY id DESC LIMIT ?2",
      {before_id.value_or(INT64_MAX), as_limit(limit)}, [&](const Sql::Row& row) {
        entries.push_back(
            {row.integer(0), row.integer(1), row.string(2), row.text(3), row.string(4), row.string(5), row.string(6)});
      });
  return entries;
}

}  // namespace gpuward::fleet
