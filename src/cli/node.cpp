#include <memory>

#include "agent/client.h"
#include "cli/console.h"
#include "cli/settings.h"

namespace gpuward {
namespace {

int run_accept(const std::string& repaired, const CommonOptions& common) {
  if (repaired.empty()) {
    return tell_agent(
        common, {socket_route::kAccept, "", "take the node's GPUs, links and ports as they are now for its baseline",
                 "The node as it is now is the baseline."});
  }
  if (!parse_uuid(repaired)) return usage_error("--repaired takes a GPU's UUID; gpuward history lists them");
  return tell_agent(common, {socket_route::kAccept, repaired, "forget the past faults of " + repaired,
                             "Its past faults no longer count against it."});
}

}  // namespace

Command node_command() {
  const auto repaired = std::make_shared<std::string>();
  return {
      .name = "node",
      .summary = "Act on a node",
      .examples = "  gpuward node accept",
      .subcommands =
          {{.name = "accept",
            .summary = "Take a deliberate change, such as a GPU taken out, as this node's new baseline",
            .examples =
                "  gpuward node accept\n  gpuward node accept --repaired GPU-9e028cc4-a1cf-8837-58f0-17e038e22daa",
            .options = {{"--repaired", repaired.get(), "Instead, forget that this GPU called for replacement", "UUID"}},
            .run = [repaired](const CommonOptions& common) { return run_accept(*repaired, common); },
            .changes_things = true}},
  };
}

}  // namespace gpuward
