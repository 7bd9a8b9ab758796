#include "cli/settings.h"

#include "agent/client.h"
#include "base/files.h"
#include "cli/console.h"
#include "sources/text_decoding.h"
#include "views/report_views.h"

namespace gpuward {

Result<Config> load_config(const CommonOptions& common) {
  if (!common.root.empty() && !is_directory(common.root)) return fail("--root {}: no such folder", common.root);
  const std::string path = common.config.empty() ? common.root + std::string(kDefaultConfigPath) : common.config;
  if (common.config.empty() && !path_exists(path)) return Config{};

  return read_text_file(path).and_then([&](const std::string& text) { return parse_config(text, path); });
}

std::string state_dir_of(const CommonOptions& common, const Config& config) {
  return common.state_dir.empty() ? config.agent.state_dir : common.state_dir;
}

int tell_agent(const CommonOptions& common, const AgentRequest& request) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const AgentClient agent(state_dir_of(common, *config));
  const auto done = common.dry_run ? agent.status(config->timeout).map([](const AgentStatus& /*status*/) {})
                                   : agent.tell(request.route, request.argument, std::max(config->timeout, Seconds(5)));
  if (!done) return print_failure(done.error());
  const std::string text =
      common.dry_run ? fmt::format("The agent would {}.", request.intent) : std::string(request.outcome);
  return print_result(common.json ? render_done_json(text, !common.dry_run) : text + '\n', 0);
}

Result<Seconds> choose_timeout(const std::string& option, const Config& config) {
  if (option.empty()) return config.timeout;
  const auto timeout = parse_duration(option);
  if (!timeout || *timeout < Seconds(0.1) || *timeout > Seconds(3600))
    return fail("--timeout must be a time such as 30s, from 100ms to 1h");
  return *timeout;
}

}  // namespace gpuward
