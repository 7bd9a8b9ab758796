#include <algorithm>
#include <map>

#include "fleet/live_fleet.h"
#include "store/hub/columns.h"
#include "store/hub/tables.h"

// The incidents that the hub finds.

namespace gpuward::fleet {
namespace {

struct Stored {
  std::int64_t id = 0;
  Text node;
  std::string nodes;
  std::string finding;
  std::map<std::int64_t, bool> parts;  // whether each is open
};

std::map<std::string, Stored> open_of_family(Sql& sql, std::string_view family) {
  std::map<std::string, Stored> open;
  sql.send(R"(
    SELECT hub_key, id, node, nodes, finding FROM incidents
    WHERE cleared_at IS NULL AND hub_key IS NOT NULL AND substr(hub_key, 1, length(?1)) = ?1)",
           {Text(family)}, [&](const Sql::Row& row) {
             open[row.string(0)] = {row.integer(1), row.text(2), row.string(3), row.string(4)};
           });
  sql.query(R"(
    SELECT whole.hub_key, part.id, part.cleared_at FROM incidents AS whole
    CROSS JOIN incidents AS part WHERE part.part_of = whole.id AND whole.cleared_at IS NULL
      AND whole.hub_key IS NOT NULL AND substr(whole.hub_key, 1, length(?1)) = ?1)",
            {Text(family)}, [&](const Sql::Row& row) { open[row.string(0)].parts[row.integer(1)] = !row.number(2); });
  return open;
}

void open_or_update(Sql& sql, const FleetFinding& found, Stored& stored, double now) {
  const auto listed = static_cast<std::ptrdiff_t>(std::min(found.nodes.size(), kMostListedNodes));
  const std::string nodes = encode(std::vector<std::string>(found.nodes.begin(), found.nodes.begin() + listed));
  const std::string finding = encode(found.finding);
  const Text node = optional_key(found.node);
  const Text gpu = optional_key(found.finding.uuid);
  if (stored.id == 0) {
    constexpr std::string_view kOpen = R"(
      INSERT INTO incidents (hub_key, node, nodes, gpu, finding, opened_at, received_ms, revision)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT * FROM next_revision)) RETURNING id)";
    stored.id = sql.number(kOpen, {found.key, node, nodes, gpu, finding, static_cast<std::int64_t>(now), as_ms(now)})
                    .value_or(0);
  } else if (stored.node != node || stored.nodes != nodes || stored.finding != finding) {
    sql.send(R"(
      UPDATE incidents SET node = ?2, nodes = ?3, gpu = ?4, finding = ?5, revision = (SELECT * FROM next_revision)
      WHERE id = ?1)",
             {stored.id, node, nodes, gpu, finding});
  }
}

// Parts that have cleared stay with their whole, as its past.
void set_parts(Sql& sql, const Stored& whole, const std::set<std::int64_t>& parts) {
  for (const auto& [part, is_open] : whole.parts) {
    if (!is_open || parts.contains(part)) continue;
    sql.send(
        "UPDATE incidents SET part_of = NULL, revision = (SELECT * FROM next_revision) WHERE id = ?1 AND part_of = ?2",
        {part, whole.id});
  }
  for (const std::int64_t part : parts) {
    if (part == whole.id || whole.parts.contains(part)) continue;
    sql.send("UPDATE incidents SET part_of = ?2, revision = (SELECT * FROM next_revision) WHERE id = ?1",
             {part, whole.id});
  }
}

}  // namespace

void HubWriter::reconcile(std::string_view family, std::span<const FleetFinding> findings) {
  std::map<std::string, Stored> open = open_of_family(sql_, family);
  std::set<std::string_view> found_keys;
  std::set<std::int64_t> taken_parts;  // one that two findings list stays with the first
  for (const FleetFinding& found : findings) {
    // One of another family would not be found the next time, and would be opened again.
    if (!found.key.starts_with(family) || !found_keys.insert(found.key).second) continue;
    Stored& stored = open[found.key];
    open_or_update(sql_, found, stored, now_);
    std::set<std::int64_t> parts;
    for (const std::int64_t part : found.parts) {
      if (taken_parts.insert(part).second) parts.insert(part);
    }
    set_parts(sql_, stored, parts);
  }
  for (const auto& [key, stored] : open) {
    if (found_keys.contains(key)) continue;
    set_parts(sql_, stored, {});
    sql_.send(R"(
      UPDATE incidents SET cleared_at = ?2, cleared_by = 'the hub seeing it no more', is_final = 1,
        revision = (SELECT * FROM next_revision)
      WHERE id = ?1)",
              {stored.id, second()});
  }
}

}  // namespace gpuward::fleet
