#include "agent/mig/agent_pause.h"

#include <algorithm>
#include <thread>

#include "agent/client.h"
#include "driver/read_driver.h"
#include "monitor/baseline.h"
#include "store/history_store.h"

namespace gpuward::mig {
namespace {

constexpr Seconds kAgentTimeout{30};

bool has_settled(const Snapshot& node, const NodeMemory& memory) {
  return std::ranges::none_of(node.gpus, [&](const Gpu& gpu) {
    return gpu.fabric_state > FabricState::completed || has_lost_links(gpu, node, memory);
  });
}

}  // namespace

Result<bool> pause_agent(const Site& site) {
  const AgentClient agent(site.state_dir);
  // If it holds the driver without answering, the driver refuses the change.
  const auto status = agent.verdict(site.config.timeout);
  if (!status || status->paused) return false;
  // The pause has an end, in case this process is killed.
  const auto paused = agent.tell(socket_route::kPause, "30m", kAgentTimeout);
  if (paused) return true;
  static_cast<void>(resume_agent(site));
  return fail("the agent does not let go of the driver: {}", paused.error().message);
}

void wait_for_links(const Site& site, const std::function<bool()>& is_interrupted) {
  const NodeMemory memory = read_history(site.state_dir).value_or(NodeMemory{});
  const Deadline deadline = deadline_in(site.config.remedy.policy.stable_for);
  while (!has_settled(read_driver(deadline_in(site.config.timeout)), memory) && time_left(deadline) > Seconds(0) &&
         !is_interrupted())
    std::this_thread::sleep_for(Seconds(0.5));
}

Result<void> resume_agent(const Site& site) {
  return AgentClient(site.state_dir).tell(socket_route::kResume, "", kAgentTimeout);
}

}  // namespace gpuward::mig
