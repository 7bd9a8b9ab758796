#include "base/text.h"
#include "views/fleet_past_views.h"
#include "views/record_tables.h"

namespace gpuward::fleet {
namespace {

// `rows` has a heading, and then a row for each item.
void add_column(Table& rows, std::ptrdiff_t position, std::string heading, const auto& items, const auto& cell_of) {
  rows[0].insert(rows[0].begin() + position, std::move(heading));
  for (std::size_t i = 0; i < items.size(); ++i) rows[i + 1].insert(rows[i + 1].begin() + position, cell_of(items[i]));
}

template <class Item, class Record>
std::string table_with_nodes(const std::vector<Item>& items, Record Item::*member,
                             Table (*rows_of)(std::span<const Record>), const Style& style) {
  std::vector<Record> records;
  records.reserve(items.size());
  for (const Item& item : items) records.push_back(item.*member);
  Table rows = rows_of(records);
  add_column(rows, 1, "Node", items, [](const Item& item) { return item.node; });
  return plain_table(rows, style);
}

std::string incidents_text(const std::vector<FleetIncident>& incidents, const Style& style) {
  if (incidents.empty()) return "No incidents.\n";
  std::vector<Incident> plain;
  plain.reserve(incidents.size());
  for (const FleetIncident& incident : incidents) plain.push_back(plain_incident(incident));
  Table rows = incident_rows(plain);
  add_column(rows, 1, "Node", incidents, place_of);
  add_column(rows, 0, "Id", incidents, [](const FleetIncident& each) { return std::to_string(each.id); });
  add_column(rows, 1, "Part of", incidents,
             [](const FleetIncident& each) { return each.part_of ? std::to_string(*each.part_of) : ""; });
  return plain_table(rows, style);
}

std::string stays_text(const std::vector<Stay>& stays, const Style& style) {
  if (stays.empty()) return "";
  Table rows{{"UUID", "Serial", "Node", "PCI address", "From (UTC)", "To"}};
  for (const auto& [node, gpu, arrived_at, left_at] : stays) {
    rows.push_back({gpu.uuid.value_or(""), gpu.serial.value_or(""), node, gpu.pci ? gpu.pci->text() : "",
                    format_utc(arrived_at, "%F %R"), left_at ? format_utc(*left_at, "%F %R") : "now"});
  }
  return '\n' + plain_table(rows, style);
}

}  // namespace

std::string render_incidents_text(const std::vector<FleetIncident>& incidents, const std::vector<Stay>& stays,
                                  const Style& style) {
  return incidents_text(incidents, style) + stays_text(stays, style);
}

std::string render_past_text(const std::vector<NodeStep>& steps, const Style& style) {
  return steps.empty() ? "No steps.\n" : table_with_nodes(steps, &NodeStep::step, step_rows, style);
}

std::string render_past_text(const std::vector<NodeTest>& tests, const Style& style) {
  return tests.empty() ? "No tests.\n" : table_with_nodes(tests, &NodeTest::run, test_rows, style);
}

std::string render_ticket_text(const Ticket& ticket) {
  std::string out = printable("Subject: " + ticket.subject) + "\n\n";
  for (std::string_view rest = ticket.text; !rest.empty();) out += printable(take_line(rest)) + '\n';
  return out;
}

}  // namespace gpuward::fleet
