// Any bytes as a node's report, through the checks, the fleet in memory and its answers; and as a route's query.

#include <cstdint>
#include <cstdlib>

#include "fleet/report_check.h"
#include "fleet/shown_node.h"
#include "fleet/survey.h"
#include "fleet/whole_job.h"
#include "hub/route.h"

namespace gpuward::fleet {
namespace {

std::string answers_after(Report report) {
  const NodeProfile profile = report.profile.value_or(NodeProfile{});
  Changes changes{.members = {{.name = "node",
                               .profile_digest = report.pulse.profile_digest,
                               .profile = std::make_shared<NodeProfile>(profile)}}};
  for (const Incident& incident : profile.incidents)
    changes.incidents.push_back({.id = incident.id, .node = "node", .finding = incident.finding});
  LiveFleet fleet(Seconds(60));
  fleet.apply(std::move(changes));
  fleet.hear("node", report.serial, std::move(report.pulse), 1);

  const ShownNode node(fleet, *fleet.node("node"), 2);
  std::string answers = present(overview_of(fleet, 2)) + present(map_of(fleet, MapMeasure::power, 2)) +
                        present(node.detail()) + present(node.samples()) + present(labs_of(fleet, 2));
  std::vector<JobRecord> parts;
  for (Record& record : report.records) {
    if (record.job) parts.emplace_back(std::move(*record.job)).node = std::to_string(parts.size());
  }
  return parts.empty() ? answers : answers + present(whole_job({}, std::move(parts)));
}

}  // namespace
}  // namespace gpuward::fleet

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace fleet = gpuward::fleet;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const fleet::Route& route : fleet::all_routes()) static_cast<void>(fleet::Query::read(text, route.parameters));
  auto report = fleet::decode<fleet::Report>(text);
  if (report && check_report(*report) && fleet::answers_after(std::move(*report)).find('\x1b') != std::string::npos)
    std::abort();
  return 0;
}
