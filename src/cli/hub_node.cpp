#include <map>
#include <memory>

#include "base/host_list.h"
#include "cli/console.h"
#include "cli/hub_commands.h"
#include "cli/node_commands.h"

namespace gpuward {
namespace {

using fleet::Standing;
using End = NodeOutcome::End;

std::vector<NodeOutcome> plan(const std::vector<std::string>& nodes, const std::vector<fleet::Member>& members,
                              Standing wanted, bool is_dry_run) {
  std::map<std::string, Standing> standings;
  for (const fleet::Member& member : members) standings.emplace(member.name, member.standing);
  std::vector<NodeOutcome> outcomes;
  for (const std::string& node : nodes) {
    const auto known = standings.find(node);
    if (known == standings.end()) {
      outcomes.push_back({node, End::failed, "the hub knows no such node"});
    } else if (std::exchange(known->second, wanted) == wanted) {
      outcomes.push_back({node, End::unchanged, fmt::format("{} already", name_of(wanted))});
    } else {
      outcomes.push_back({node, End::done, fmt::format("{}{}", is_dry_run ? "would be " : "", name_of(wanted))});
    }
  }
  return outcomes;
}

int set_standing(const std::string& list, Standing wanted, const CommonOptions& common) {
  const auto nodes = expand_host_list(list);
  if (!nodes) return usage_error(nodes.error().message);
  if (nodes->empty()) return usage_error("name the nodes, as in: gpu[01-04]");
  return with_hub_store(common, [&](fleet::HubStore& store) {
    const auto all = store.changes();
    if (!all) return print_failure(all.error());
    const std::vector<NodeOutcome> outcomes = plan(*nodes, all->members, wanted, common.dry_run);
    if (common.dry_run) return print_outcomes(outcomes, common);
    fleet::AuditEntry entry = audit_entry(wanted == Standing::revoked ? "node-revoke" : "node-forget", "");
    const auto written = store.write([&](fleet::HubWriter& writer) {
      for (const NodeOutcome& outcome : outcomes) {
        entry.subject = outcome.node;
        if (outcome.end == End::done && writer.set_standing(outcome.node, wanted)) writer.audit(entry);
      }
    });
    return written ? print_outcomes(outcomes, common) : print_failure(written.error());
  });
}

Command standing_command(std::string name, std::string summary, Standing wanted) {
  const auto nodes = std::make_shared<std::string>();
  return {.name = std::move(name),
          .summary = std::move(summary),
          .options = {{.names = "NODES", .target = nodes.get(), .help = "Such as gpu[01-04]", .is_required = true}},
          .run = [nodes, wanted](const CommonOptions& common) { return set_standing(*nodes, wanted, common); },
          .changes_things = true};
}

}  // namespace

Command hub_node_command() {
  return {
      .name = "node",
      .summary = "Revoke and forget nodes",
      .subcommands = {
          standing_command("revoke", "Refuse these nodes' reports, and their names until they are forgotten",
                           Standing::revoked),
          standing_command("forget", "Take these nodes out of the fleet; their past is kept, and they may join again",
                           Standing::forgotten)}};
}

}  // namespace gpuward
