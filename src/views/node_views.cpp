// Fields may be added to the JSON, and never changed. docs/slurm.md describes them.

#include "views/node_views.h"

#include <map>

#include "base/host_list.h"
#include "views/json_records.h"
#include "views/record_tables.h"

namespace gpuward {
namespace {

using json_parts::dump;
using json_parts::Json;
using json_parts::kSchema;
using json_parts::step_json;

// Rows that differ only in their node become one, under a host list.
class GroupedRows {
 public:
  void add(const std::string& node, const std::vector<std::string>& cells) {
    const auto [position, is_new] = positions_.try_emplace(cells, groups_.size());
    if (is_new) groups_.emplace_back(cells, std::vector<std::string>{});
    groups_[position->second].second.push_back(node);
  }

  void append_to(Table& table) const {
    for (const auto& [cells, nodes] : groups_) {
      table.push_back({compress_host_list(nodes)});
      table.back().insert(table.back().end(), cells.begin(), cells.end());
    }
  }

 private:
  std::map<std::vector<std::string>, std::size_t> positions_;
  std::vector<std::pair<std::vector<std::string>, std::vector<std::string>>> groups_;
};

std::string_view holder_of(const NodeState& node) {
  if (!node.is_out) return "";
  return !node.mark ? "other" : node.mark->is_automatic() ? "gpuward" : "request";
}

}  // namespace

namespace json_parts {

Json step_json(const Step& step) {
  return {{"id", step.id},
          {"at", format_utc(static_cast<std::int64_t>(step.at), "%FT%TZ")},
          {"phase", name_of(step.phase)},
          {"cause", step.cause},
          {"needs_a_person", step.needs_a_person}};
}

}  // namespace json_parts

std::string render_fleet_text(const FleetView& fleet, const Style& style) {
  GroupedRows rows;
  for (const NodeState& node : fleet.nodes) {
    rows.add(node.name,
             {node.state, std::string(holder_of(node)), node.mark ? std::string(name_of(node.mark->tag)) : "",
              node.is_out && node.out_since ? format_utc(*node.out_since, "%F %R") : "",
              node.mark ? node.mark->text : node.reason});
  }
  Table table{{"Nodes", "State", "Out by", "Step", "Since (UTC)", "Reason"}};
  rows.append_to(table);
  return plain_table(table, style) +
         fmt::format("\n{} drained automatically.{}\n", counted(fleet.automatic_drains, "node"),
                     fleet.is_frozen ? " Automatic action is frozen; gpuward node thaw restarts it." : "");
}

std::string render_fleet_json(const FleetView& fleet) {
  Json nodes = Json::array();
  for (const NodeState& node : fleet.nodes) {
    nodes.push_back({{"node", node.name},
                     {"partitions", node.partitions},
                     {"state", node.state},
                     {"in_service", !node.is_out},
                     {"busy", fleet.shows_work ? Json(node.is_busy) : Json()},
                     {"out_by", node.is_out ? Json(holder_of(node)) : Json()},
                     {"step", node.mark ? Json(name_of(node.mark->tag)) : Json()},
                     {"since", node.is_out && node.out_since ? Json(format_utc(*node.out_since, "%FT%TZ")) : Json()},
                     {"reason", node.is_out ? Json(node.reason) : Json()}});
  }
  return dump({{"schema", kSchema},
               {"frozen", fleet.is_frozen},
               {"automatic_drains", fleet.automatic_drains},
               {"nodes", nodes}});
}

std::string render_outcomes_text(const std::vector<NodeOutcome>& outcomes) {
  GroupedRows rows;
  for (const auto& [node, end, detail] : outcomes)
    rows.add(node, {end > NodeOutcome::End::unchanged ? fmt::format("{}: {}", name_of(end), detail) : detail});
  Table table;
  rows.append_to(table);
  std::string text;
  for (const std::vector<std::string>& row : table) text += printable(join(row, ": ")) + '\n';
  return text;
}

std::string render_outcomes_json(const std::vector<NodeOutcome>& outcomes) {
  Json nodes = Json::array();
  for (const auto& [node, end, detail] : outcomes)
    nodes.push_back({{"node", node}, {"result", name_of(end)}, {"detail", detail}});
  return dump({{"schema", kSchema}, {"nodes", nodes}});
}

Table step_rows(std::span<const Step> steps) {
  Table table{{"Time (UTC)", "Phase", "Cause"}};
  for (const Step& step : steps)
    table.push_back(
        {format_utc(static_cast<std::int64_t>(step.at), "%F %T"), std::string(name_of(step.phase)), step.cause});
  return table;
}

std::string render_steps_text(const std::vector<Step>& steps, const Style& style) {
  return steps.empty() ? "No steps.\n" : plain_table(step_rows(steps), style);
}

std::string render_steps_json(const std::vector<Step>& steps) {
  Json list = Json::array();
  for (const Step& step : steps) list.push_back(step_json(step));
  return dump({{"schema", kSchema}, {"steps", list}});
}

std::string render_step_notice(const Step& step, const NodeReport& node) {
  return dump({{"schema", kSchema},
               {"event", "step"},
               {"node", json_parts::or_null(node.host)},
               {"verdict", name_of(node.verdict)},
               {"text", printable(fmt::format("{}: {}: {}", node.host.value_or(""), name_of(step.phase), step.cause))},
               {"step", step_json(step)}});
}

}  // namespace gpuward
