// Fields may be added, and never changed. docs/agent.md describes them.

#include "base/time.h"
#include "views/agent_views.h"
#include "views/json_records.h"
#include "views/record_tables.h"

namespace gpuward {
namespace {

using json_parts::date_json;
using json_parts::dump;
using json_parts::incident_json;
using json_parts::Json;
using json_parts::kSchema;
using json_parts::or_null;

Json day_json(const GpuDay& day) {
  return {{"started_at", date_json(day.started_at)},
          {"watched_seconds", day.watched_s},
          {"busy_seconds", day.busy_s},
          {"throttled_seconds", day.throttled_s},
          {"hottest_c", or_null(day.hottest_c)},
          {"corrected_errors", day.corrected_errors},
          {"uncorrected_errors", day.uncorrected_errors},
          {"rows_remapped", or_null(day.rows_remapped)},
          {"nvlink_errors", day.nvlink_errors},
          {"pcie_replays", day.pcie_replays}};
}

Json known_gpu_json(const KnownGpu& gpu) {
  Json days = Json::array();
  for (const GpuDay& day : gpu.days) days.push_back(day_json(day));
  return {{"uuid", gpu.uuid},
          {"pci", or_null(gpu.pci)},
          {"name", or_null(gpu.name)},
          {"serial", or_null(gpu.serial)},
          {"first_seen", date_json(gpu.first_seen)},
          {"last_seen", date_json(gpu.last_seen)},
          {"in_baseline", gpu.expected},
          {"nvlinks_up", gpu.nvlinks_up},
          {"pcie_width", or_null(gpu.pcie_width)},
          {"replace_for", gpu.condemned_by ? Json(gpu.condemned_by->id) : Json()},
          {"days", days}};
}

}  // namespace

namespace json_parts {

Json date_json(Number seconds) {
  return seconds ? Json(format_utc(*seconds, "%FT%TZ")) : Json();
}

Json incident_json(const Incident& incident) {
  return {{"id", incident.id},
          {"opened_at", date_json(incident.opened_at)},
          {"cleared_at", date_json(incident.cleared_at)},
          {"cleared_by", or_null(incident.cleared_by)},
          {"finding", finding_json(detached(incident.finding), {})}};
}

Json incident_json(const fleet::FleetIncident& incident) {
  Json json = incident_json(fleet::plain_incident(incident));
  json["node"] = or_null(incident.node);
  json["nodes"] = incident.nodes;
  json["found_by_hub"] = incident.is_found_by_hub;
  json["part_of"] = or_null(incident.part_of);
  return json;
}

}  // namespace json_parts

std::string render_status_json(const AgentStatus& status, const std::optional<UplinkStatus>& uplink) {
  Json json = json_parts::report_json({.nodes = {status.fresh_report()}});
  json["agent"] = {{"version", status.version},
                   {"started_at", date_json(status.started_at)},
                   {"paused", status.paused},
                   {"driver_up", status.driver_answers},
                   {"storage_up", status.storage_works},
                   {"last_sample_age_seconds", status.newest_sample_age},
                   {"samples", status.samples},
                   {"unsupported_fields", status.unsupported_fields}};
  const std::optional<LifeCycleStatus>& cycle = status.life_cycle;
  json["life_cycle"] = cycle ? Json{{"mode", name_of(cycle->mode)},
                                    {"phase", name_of(cycle->phase)},
                                    {"obstacle", name_of(cycle->obstacle)},
                                    {"scheduler_up", or_null(cycle->scheduler_answers)}}
                             : Json();
  json["uplink"] = uplink ? Json{{"hub_up", uplink->hub.has_value()},
                                 {"hub", or_null(uplink->hub)},
                                 {"problem", or_null(uplink->problem)},
                                 {"records_waiting", uplink->records_waiting},
                                 {"records_dropped", uplink->records_dropped}}
                          : Json();
  return dump(json);
}

std::string render_change_json(const Change& change, const NodeReport& node) {
  return dump({{"schema", kSchema},
               {"event", name_of(change.kind)},
               {"node", or_null(node.host)},
               {"verdict", name_of(node.verdict)},
               {"text", printable(node.host.value_or("") + ": " + describe_change(change))},
               {"incident", incident_json(change.incident)}});
}

std::string render_history_json(const NodeMemory& history) {
  Json json = {{"schema", kSchema},
               {"incidents", Json::array()},
               {"gpus", Json::array()},
               {"infiniband_ports", Json::array()},
               {"accepted_at", date_json(history.accepted_at)}};
  for (const Incident& incident : history.incidents) json["incidents"].push_back(incident_json(incident));
  for (const KnownGpu& gpu : history.gpus) json["gpus"].push_back(known_gpu_json(gpu));
  for (const KnownPort& port : history.ports)
    json["infiniband_ports"].push_back({{"name", port.name}, {"rate_gbps", or_null(port.rate_gbps)}});
  return dump(json);
}

}  // namespace gpuward
