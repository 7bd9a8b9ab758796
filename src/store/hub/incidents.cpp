#include <algorithm>

#include "store/hub/columns.h"
#include "store/hub/tables.h"

// The incidents that nodes report, and the reading of all incidents. One `is_final` when its node has said how it
// cleared. Until then it has only been missed from a profile, and a later profile may bring it back.

namespace gpuward::fleet {
namespace {

constexpr std::int64_t kMostIncidentsOfANode = 4000;

bool is_hardware_fault(const Finding& finding) {
  const bool is_cured_in_software = finding.action == Action::check_application ||
                                    finding.action == Action::fix_config || finding.action == Action::fix_driver;
  return (finding.severity == Severity::critical && !is_cured_in_software) || finding.id == "ecc-contained";
}

Sql::Values values_of(const std::string& node, const Incident& incident, double now) {
  const Finding& finding = incident.finding;
  return {node,
          incident.id,
          incident.opened_at,
          optional_key(finding.uuid),
          Number(is_hardware_fault(finding)),
          encode(finding),
          as_ms(now)};
}

FleetIncident incident_in(const Sql::Row& row) {
  FleetIncident incident{.id = row.integer(0),
                         .node = row.text(1),
                         .nodes = decoded<std::vector<std::string>>(row, 2),
                         .is_found_by_hub = !row.number(3),
                         .opened_at = row.integer(4),
                         .cleared_at = row.number(5),
                         .cleared_by = row.text(6),
                         .part_of = row.number(7),
                         .received_at = row.decimal(8).value_or(0) / 1000,
                         .told = decoded<std::vector<Telling>>(row, 9),
                         .is_settled = row.flag(10)};
  incident.key = row.text(11).value_or(fmt::format("node/{}/{}/{}", row.string(1), row.integer(3), row.integer(4)));
  if (auto finding = decode<Finding>(row.string(12))) {
    incident.finding = std::move(*finding);
  } else {
    incident.finding.severity = Severity::warning;
    incident.finding.summary = "The stored finding cannot be read: " + finding.error().message;
  }
  return incident;
}

}  // namespace

void select_open_incidents(Sql& sql, const std::string& node, std::vector<OpenIncident>& open) {
  sql.send("SELECT id, id_on_node, opened_at FROM incidents WHERE node = ?1 AND cleared_at IS NULL", {node},
           [&open](const Sql::Row& row) {
             if (row.number(1)) open.push_back({row.integer(0), row.integer(1), row.integer(2)});
           });
}

void store_open_incidents(Sql& sql, const std::string& node, std::span<const Incident> incidents,
                          std::span<const OpenIncident> were_open, double now) {
  // A GPU that is off the bus may be known only by its address. One that is back after word of its clearing is news.
  constexpr std::string_view kUpsert = R"(
    INSERT INTO incidents (node, id_on_node, opened_at, gpu, is_fault, finding, received_ms, revision)
    VALUES (?1, ?2, ?3,
      coalesce(?4, (SELECT min(uuid) FROM stays WHERE node = ?1 AND is_claimed = 1 AND left_at IS NULL AND pci = ?8)),
      ?5, ?6, ?7, (SELECT * FROM next_revision))
    ON CONFLICT (node, id_on_node, opened_at) DO UPDATE SET
      gpu = coalesce(?4, incidents.gpu), is_fault = ?5, finding = ?6, revision = excluded.revision,
      part_of = CASE WHEN incidents.cleared_at IS NULL THEN incidents.part_of END,
      told = CASE WHEN incidents.is_settled = 0 THEN incidents.told END,
      cleared_at = NULL, cleared_by = NULL, is_settled = 0
    WHERE incidents.is_final = 0 AND (incidents.finding <> ?6 OR incidents.cleared_at IS NOT NULL))";
  std::set<std::pair<std::int64_t, std::int64_t>> listed;
  for (const Incident& incident : incidents) {
    if (!listed.emplace(incident.id, incident.opened_at).second) continue;
    Sql::Values values = values_of(node, incident, now);
    values.emplace_back(incident.finding.pci ? Text(incident.finding.pci->text()) : Text());
    sql.send(kUpsert, std::move(values));
  }
  for (const OpenIncident& open : were_open) {
    if (listed.contains({open.id_on_node, open.opened_at})) continue;
    sql.send(R"(
      UPDATE incidents SET cleared_at = ?2, cleared_by = 'the node reporting it no more',
        revision = (SELECT * FROM next_revision)
      WHERE id = ?1)",
             {open.id, std::max(open.opened_at, static_cast<std::int64_t>(now))});
  }
}

void store_cleared_incident(Sql& sql, const std::string& node, const Incident& incident, double now) {
  Sql::Values values = values_of(node, incident, now);
  values.emplace_back(Number(incident.cleared_at.value_or(static_cast<std::int64_t>(now))));
  values.emplace_back(incident.cleared_by);
  sql.send(R"(
    INSERT INTO incidents (node, id_on_node, opened_at, gpu, is_fault, finding, received_ms, cleared_at, cleared_by,
      is_final, revision)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1, (SELECT * FROM next_revision))
    ON CONFLICT (node, id_on_node, opened_at) DO UPDATE SET
      gpu = coalesce(?4, incidents.gpu), is_fault = ?5, finding = ?6, cleared_at = ?8, cleared_by = ?9, is_final = 1,
      revision = excluded.revision
    WHERE incidents.is_final = 0)",
           std::move(values));
}

void clear_incidents_of_forgotten(Sql& sql, const std::string& node, std::int64_t now) {
  sql.send(R"(
    UPDATE incidents SET part_of = NULL, revision = (SELECT * FROM next_revision)
    WHERE cleared_at IS NULL AND part_of IN (SELECT id FROM incidents WHERE node = ?1 AND cleared_at IS NULL))",
           {node});
  sql.send(R"(
    UPDATE incidents SET cleared_at = ?2, cleared_by = 'the node being forgotten',
      revision = (SELECT * FROM next_revision)
    WHERE node = ?1 AND cleared_at IS NULL)",
           {node, now});
}

void delete_incidents(Sql& sql, std::string_view where, Sql::Values values, std::int64_t now, Sql::OnRow on_each) {
  values.emplace_back(now);
  // One that has been told of stays until its clearing has been.
  sql.send(fmt::format("INSERT INTO deleted_incidents (id, node, deleted_at, revision) "
                       "SELECT id, node, ?{}, (SELECT * FROM next_revision) FROM incidents "
                       "WHERE (is_settled = 1 OR told IS NULL) AND {}",
                       values.size(), where),
           values);
  sql.send(R"(
    DELETE FROM incidents WHERE id IN (SELECT id FROM deleted_incidents WHERE revision = (SELECT * FROM next_revision))
    RETURNING 1)",
           {}, std::move(on_each));
}

void select_deleted_incidents(Sql& sql, std::int64_t since_revision, std::vector<FleetIncident>& incidents) {
  sql.send("SELECT id, node, deleted_at FROM deleted_incidents WHERE revision > ?1", {since_revision},
           [&incidents](const Sql::Row& row) {
             incidents.push_back(
                 {.id = row.integer(0), .node = row.text(1), .cleared_at = row.integer(2), .is_settled = true});
           });
}

void trim_incidents(Sql& sql, const std::string& node, std::int64_t now) {
  delete_incidents(sql, R"(node = ?1 AND cleared_at IS NOT NULL
      AND id <= (SELECT id FROM incidents WHERE node = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2))",
                   {node, kMostIncidentsOfANode}, now);
}

void select_incidents(Sql& sql, std::string_view where, Sql::Values values, std::vector<FleetIncident>& incidents) {
  sql.send(fmt::format("SELECT id, node, nodes, id_on_node, opened_at, cleared_at, cleared_by, part_of, received_ms, "
                       "told, is_settled, hub_key, finding FROM incidents WHERE {}",
                       where),
           std::move(values), [&incidents](const Sql::Row& row) { incidents.push_back(incident_in(row)); });
}

std::vector<FleetIncident> find_incidents(Sql& sql, const IncidentQuery& query) {
  Conditions where;
  where.add("id = ?", query.id);
  where.add("id IN (SELECT id FROM incidents WHERE node = ? UNION SELECT part_of FROM incidents WHERE node = ?)",
            query.node);
  where.add("gpu = ?", optional_key(query.gpu));
  where.add("part_of = ?", query.part_of);
  // Every open one is unsettled, and those have an index.
  if (query.is_open) where.add(*query.is_open ? "is_settled = 0 AND cleared_at IS NULL" : "cleared_at IS NOT NULL");
  where.add("coalesce(cleared_at, ?) >= ?", query.since);
  where.add("id < ?", query.before_id);
  const std::string limit = where.bind(as_limit(query.limit));
  std::vector<FleetIncident> incidents;
  select_incidents(sql, fmt::format("{} ORDER BY id DESC LIMIT {}", where.sql, limit), where.values, incidents);
  sql.wait();
  return incidents;
}

std::vector<FleetIncident> HubWriter::incidents(std::span<const std::int64_t> ids) {
  std::vector<FleetIncident> found;
  for (const std::int64_t id : ids) select_incidents(sql_, "id = ?1", {id}, found);
  sql_.wait();
  return found;
}

void HubWriter::set_told(const FleetIncident& incident) {
  sql_.send(R"(
    UPDATE incidents SET told = ?2, is_settled = CASE WHEN cleared_at IS NULL THEN 0 ELSE ?3 END,
      revision = (SELECT * FROM next_revision)
    WHERE id = ?1 AND (coalesce(told, '[]') <> ?2 OR (cleared_at IS NOT NULL AND is_settled <> ?3)))",
            {incident.id, encode(incident.told), Number(incident.is_settled)});
}

}  // namespace gpuward::fleet
