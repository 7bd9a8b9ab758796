#include "config/remedy_config.h"

#include "config/section.h"
#include "model/finding_kinds.h"

namespace gpuward {
namespace {

constexpr Seconds kDay{86400};

RemedyCommand read_command(Section& section) {
  RemedyCommand command{.findings = section.texts("findings"),
                        .actions = section.choices<Action>("actions"),
                        .arguments = section.texts("run")};
  update(command.timeout, section.duration("timeout", Seconds(0.1), kDay));
  for (const std::string& id : command.findings) {
    if (find_kind(id) == nullptr)
      section.refuse("findings",
                     fmt::format("no finding has the id '{}'; the nearest is '{}'", id, nearest_finding_id(id)));
  }
  if (command.findings.empty() && command.actions.empty())
    section.refuse("findings", "say which faults this is for, with findings or actions");
  if (command.arguments.empty() || command.arguments.front().empty())
    section.refuse("run", R"(run is required, as a list such as ["/usr/local/sbin/power-cycle", "{node}"])");
  return command;
}

void read_remedy(Section& section, RemedyConfig& config) {
  RemedyPolicy& policy = config.policy;
  config.scheduler = section.choice<SchedulerKind>("scheduler");
  update(policy.mode, section.choice<Mode>("mode"));
  update(policy.cap_nodes, section.integer("cap_nodes", 1, 1'000'000));
  update(policy.cap_share, section.decimal("cap_share", 0, 1));
  if (section.has("allow")) policy.allowed = section.choices<Remedy>("allow");
  if (section.has("services")) config.services = section.texts("services");
  update(policy.repeat_window, section.duration("repeat_window", Seconds(1), 365 * kDay));
  update(policy.deep_test_at, section.integer("deep_test_at", 1, 1000));
  update(policy.hold_at, section.integer("hold_at", 1, 1000));
  update(policy.stable_for, section.duration("stable_for", Seconds(0), kDay));
  update(policy.settle, section.duration("settle", Seconds(0.1), kDay));
  update(policy.patience, section.duration("patience", Seconds(1), 365 * kDay));
  update(config.poll, section.duration("poll", Seconds(0.1), kDay));
  section.tables("command", [&](Section& entry) { policy.commands.push_back(read_command(entry)); });
}

}  // namespace

RemedyConfig read_remedy_config(Section& top) {
  RemedyConfig config;
  top.table("remedy", [&](Section& section) { read_remedy(section, config); });
  return config;
}

SlurmConfig read_slurm_config(Section& top) {
  SlurmConfig config;
  top.table("slurm", [&](Section& section) {
    config.node = section.text("node");
    config.conf = section.text("conf");
    config.folder = section.text("bin");
    update(config.prolog_test, section.integer("prolog_test", 0, 1));
    update(config.leftover_wait, section.duration("leftover_wait", Seconds(0), Seconds(600)));
  });
  return config;
}

}  // namespace gpuward
