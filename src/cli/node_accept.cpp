#include <memory>

#include "agent/client.h"
#include "base/files.h"
#include "cli/console.h"
#include "cli/node_commands.h"
#include "cli/settings.h"
#include "store/test_store.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

// Whether there were any.
Result<bool> forget_failed_tests(const std::string& uuid, const std::string& state_dir) {
  const TestStore store(state_dir);
  const auto is_its = [&](const StandingFailure& failure) {
    return failure.device.gpu == uuid || (failure.peer && failure.peer->gpu == uuid);
  };
  return store.read_record().and_then([&](const TestRecord& known) -> Result<bool> {
    if (std::ranges::none_of(known.failures, is_its)) return false;
    return store.update([&](TestRecord& record) { std::erase_if(record.failures, is_its); }).map([] { return true; });
  });
}

int run_accept(const std::string& repaired, const CommonOptions& common) {
  if (repaired.empty()) {
    return tell_agent(
        common, {socket_route::kAccept, "", "take the node's GPUs, links and ports as they are now for its baseline",
                 "The node as it is now is the baseline."});
  }
  if (!parse_uuid(repaired)) return usage_error("--repaired takes a GPU's UUID; gpuward history lists them");
  constexpr std::string_view kOutcome = "Its past faults no longer count against it.";
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const std::string state_dir = state_dir_of(common, *config);
  const auto forgotten = common.dry_run ? Result<bool>(false) : forget_failed_tests(repaired, state_dir);
  if (!forgotten) return print_failure(forgotten.error());
  // Tests also run on nodes that have no agent.
  if (*forgotten && !path_exists(AgentClient::socket_in(state_dir)))
    return print_result(common.json ? render_done_json(kOutcome, true) : std::string(kOutcome) + '\n', 0);
  return tell_agent(common, {socket_route::kAccept, repaired, "forget the past faults of " + repaired, kOutcome});
}

}  // namespace

Command node_accept_command() {
  const auto repaired = std::make_shared<std::string>();
  return {
      .name = "accept",
      .summary = "Take a deliberate change, such as a GPU taken out, as this node's new baseline",
      .examples = "  gpuward node accept\n  gpuward node accept --repaired GPU-9e028cc4-a1cf-8837-58f0-17e038e22daa",
      .options = {{"--repaired", repaired.get(),
                   "Instead, forget that this GPU called for replacement, or failed a test", "UUID"}},
      .run = [repaired](const CommonOptions& common) { return run_accept(*repaired, common); },
      .changes_things = true};
}

}  // namespace gpuward
