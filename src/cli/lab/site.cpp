#include "cli/lab/site.h"

#include "agent/client.h"
#include "agent/test_watcher.h"
#include "base/text.h"
#include "cli/settings.h"
#include "rules/judge.h"
#include "sources/live_node.h"

namespace gpuward {

Option docker_option(std::string& socket) {
  return {"--docker", &socket, "Docker's socket, if not that of jobs.docker_socket, DOCKER_HOST or /run/docker.sock",
          "SOCKET"};
}

Text chosen_docker_socket(std::string_view option, const Config& config) {
  take(option, "unix://");
  if (!option.empty()) return std::string(option);
  return config.jobs.docker_socket == "" ? std::nullopt : config.jobs.docker_socket;
}

NodeReport judge_this_node(const CommonOptions& common, const Config& config) {
  const std::string state_dir = state_dir_of(common, config);
  if (auto status = AgentClient(state_dir).status(config.timeout / 5)) return std::move(status->report);
  Snapshot node = read_live_node({.root = common.root, .timeout = config.timeout});
  TestWatcher(state_dir).add_to(node, read_boot_id(common.root));
  const Policy policy = config.policy_for(node.host, unix_time_now());
  return judge(std::move(node), policy);
}

}  // namespace gpuward
