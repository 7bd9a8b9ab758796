#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "agent/client.h"
#include "base/files.h"
#include "cli/console.h"
#include "cli/screen.h"
#include "cli/settings.h"
#include "rules/judge.h"
#include "sources/live_node.h"
#include "views/agent_views.h"

namespace gpuward {
namespace {

AgentStatus look(const CommonOptions& common, const Config& config) {
  if (auto status = AgentClient(state_dir_of(common, config)).status(config.timeout / 5)) return std::move(*status);
  Snapshot node = read_live_node({.root = common.root, .timeout = config.timeout});
  const Policy policy = config.policy_for(node.host, unix_time_now());
  AgentStatus status{.report = judge(std::move(node), policy), .now = unix_time_now()};
  status.sample_ages.assign(status.report.gpus.size(), 0.0);
  return status;
}

// Looked up here and not by the agent, so that people see only the processes that /proc lets them see.
std::string frame(AgentStatus status, const std::string& root) {
  std::map<std::int64_t, std::string> users;
  for (Gpu& gpu : status.report.gpus) {
    for (GpuProcess& process : gpu.processes) {
      const std::string folder = fmt::format("{}/proc/{}", root, process.pid);
      struct stat owner {};
      if (::stat(folder.c_str(), &owner) != 0) continue;
      process.name = read_attribute(folder + "/comm");
      const passwd* account = ::getpwuid(owner.st_uid);
      users[process.pid] = account != nullptr ? account->pw_name : std::to_string(owner.st_uid);
    }
  }
  return render_top(status, users, stdout_style());
}

int run_top(bool once, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  if (once || common.json || ::isatty(STDOUT_FILENO) == 0) {
    const AgentStatus status = look(common, *config);
    return print_result(common.json ? render_status_json(status) : frame(status, common.root),
                        static_cast<int>(status.report.verdict));
  }
  const Screen screen;
  do {
    Screen::show(frame(look(common, *config), common.root));
  } while (screen.wait(Seconds(1)));
  return 0;
}

}  // namespace

Command top_command() {
  const auto once = std::make_shared<bool>(false);
  return {
      .name = "top",
      .summary = "Show this node's GPUs, processes and findings, live; q leaves",
      .examples = "  gpuward top\n  gpuward top --once",
      .options = {{"--once", once.get(), "Print one screen and exit, as it does when the output is no terminal"}},
      .run = [once](const CommonOptions& common) { return run_top(*once, common); },
  };
}

}  // namespace gpuward
