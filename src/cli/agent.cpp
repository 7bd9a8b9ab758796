#include <memory>

#include "agent/client.h"
#include "agent/service.h"
#include "base/address.h"
#include "base/lists.h"
#include "cli/cluster_options.h"
#include "cli/console.h"
#include "cli/exporter_options.h"
#include "cli/settings.h"

namespace gpuward {
namespace {

struct AgentOptions {
  std::string listen;
  ExporterOptions exporter;
  ClusterOptions cluster;
  std::string pause_length;
};

int run_service(const AgentOptions& options, const CommonOptions& common) {
  if (const auto address = parse_host_port(options.listen); !options.listen.empty() && !address)
    return usage_error("--listen: " + address.error().message);
  const auto read_settings = [&] {
    return load_config(common).and_then([&](Config config) {
      config.agent.state_dir = state_dir_of(common, config);
      if (!options.listen.empty()) config.agent.listen = options.listen;
      options.exporter.apply_to(config);
      options.cluster.apply_to(config);
      return prepare_settings(std::move(config));
    });
  };
  auto settings = read_settings();
  if (!settings) return usage_error(settings.error().message);
  const auto ran = run_agent(common.root, std::move(*settings), read_settings);
  if (ran) return 0;
  print_error(ran.error().message);
  return kExitUnknown;
}

int run_pause(const AgentOptions& options, const CommonOptions& common) {
  if (!options.pause_length.empty() && !parse_duration(options.pause_length))
    return usage_error("--for must be a time such as 10m");
  return tell_agent(
      common, {socket_route::kPause, options.pause_length, "release the driver", "The agent has released the driver."});
}

}  // namespace

Command agent_command() {
  const auto options = std::make_shared<AgentOptions>();
  std::vector<Option> own{
      {"--listen", &options->listen, "Serve here (default :9400, on every interface)", "HOST:PORT"}};
  append(own, options->exporter.options());
  return {
      .name = "agent",
      .summary = "Watch this node all the time, remember it, and serve its metrics",
      .examples = R"(  gpuward agent                                   /metrics, /healthz and /v1/status on port 9400
  gpuward agent -f /etc/dcgm-exporter/default-counters.csv
  gpuward agent pause && nvidia-smi --gpu-reset -i 3; gpuward agent resume

SIGHUP reloads the configuration.)",
      .options = options->cluster.added_to(std::move(own)),
      .run = [options](const CommonOptions& common) { return run_service(*options, common); },
      .subcommands = {{.name = "pause",
                       .summary = "Make the running agent let go of the driver, for a reset or an upgrade",
                       .examples = "  gpuward agent pause --for 30m",
                       .options = {{"--for", &options->pause_length, "Resume by itself after this time", "TIME"}},
                       .run = [options](const CommonOptions& common) { return run_pause(*options, common); },
                       .changes_things = true},
                      {.name = "resume",
                       .summary = "Make it take the driver again",
                       .examples = "  gpuward agent resume",
                       .run =
                           [](const CommonOptions& common) {
                             return tell_agent(common, {socket_route::kResume, "", "take the driver again",
                                                        "The agent is sampling again."});
                           },
                       .changes_things = true}},
  };
}

}  // namespace gpuward
