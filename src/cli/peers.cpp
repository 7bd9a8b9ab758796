#include <memory>

#include "agent/client.h"
#include "base/lists.h"
#include "cli/console.h"
#include "cli/hub_client.h"
#include "cli/settings.h"
#include "driver/watch_gpus.h"
#include "fleet/fleet_peers.h"
#include "sources/live_node.h"
#include "sources/peer_collector.h"
#include "sources/peer_files.h"
#include "usage/peers/compare.h"
#include "views/peers_views.h"

namespace gpuward {
namespace {

struct PeersOptions {
  std::vector<std::string> paths;
  std::string watch;
  bool across_jobs = false;
  HubOptions hub;
};

Result<std::vector<PeerGpu>> sample_this_node(Seconds span, Seconds timeout) {
  constexpr double kSamples = 15;
  PeerCollector collector;
  const auto watched = watch_gpus(span / kSamples, span, timeout, [&](const Gpu& gpu) {
    // One node is within every limit.
    static_cast<void>(collector.add("", peer_of(gpu), std::nullopt, sample_of(gpu, steady_seconds())));
  });
  return watched.map([&] { return std::move(collector).finish(); });
}

PeerReport compare_this_node(const PeersOptions& options, const CommonOptions& common, const Config& config) {
  constexpr Seconds kBriefly{3};
  std::vector<Unchecked> notes;
  Result<std::vector<PeerGpu>> gpus;
  if (const auto span = parse_duration(options.watch)) {
    gpus = sample_this_node(*span, config.timeout);
  } else if (gpus = AgentClient(state_dir_of(common, config)).peers(config.timeout / 5); !gpus) {
    notes.push_back(
        {"history",
         fmt::format("{}. So the node was watched for only {}, and no jobs are known; --for watches it longer",
                     gpus.error().message, format_duration(kBriefly))});
    gpus = sample_this_node(kBriefly, config.timeout);
  }
  if (!gpus)
    return {.unreadable = {{"this node", gpus.error().message + ". To compare other nodes, name their saved files"}}};
  if (gpus->empty()) notes.push_back({"samples", "too few samples: the agent has none from the last ten minutes"});

  const std::string host = read_host_name(common.root).value_or("this node");
  for (PeerGpu& gpu : *gpus) gpu.node = host;
  PeerReport report = compare_peers(*gpus, {.across_jobs = options.across_jobs, .more_samples_come = true});
  append(report.unchecked, std::move(notes));
  return report;
}

PeerReport compare_saved(const PeersOptions& options) {
  PeerInput input = read_peer_files(options.paths);
  PeerReport report = compare_peers(input.gpus, {.across_jobs = options.across_jobs});
  report.unreadable = std::move(input.unreadable);
  if (input.gpus.empty() && report.unreadable.empty())
    report.unchecked.push_back({"readings", "the input has no GPU's load, clocks, power or temperature"});
  return report;
}

int print_report(const PeerReport& report, const CommonOptions& common) {
  for (const auto& [what, why] : report.unreadable) print_error(fmt::format("{}: {}", what, why));
  return print_result(common.json ? render_peers_json(report) : render_peers_text(report, stdout_style()),
                      static_cast<int>(report.verdict()));
}

int ask_hub(const PeersOptions& options, const CommonOptions& common) {
  if (!options.paths.empty() || !options.watch.empty() || options.across_jobs)
    return usage_error("--hub goes with no files, --for or --across-jobs");
  return with_hub(options.hub, common, [&](HubClient& hub) {
    const auto peers = hub.get<fleet::FleetPeers>(ApiPath("peers"));
    return peers ? print_report(fleet::report_of(*peers), common) : print_failure(peers.error());
  });
}

int run_peers(const PeersOptions& options, const CommonOptions& common) {
  if (options.hub.are_given()) return ask_hub(options, common);
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  if (!options.watch.empty()) {
    if (!options.paths.empty()) return usage_error("--for is for this node, and not for saved files");
    const auto span = parse_duration(options.watch);
    if (!span || *span < Seconds(1) || *span > std::chrono::hours(24))
      return usage_error("--for must be a time from 1s to 24h, such as 2m");
  }
  const PeerReport report =
      options.paths.empty() ? compare_this_node(options, common, *config) : compare_saved(options);
  return print_report(report, common);
}

}  // namespace

Command peers_command() {
  const auto options = std::make_shared<PeersOptions>();
  return {
      .name = "peers",
      .summary = "Name the GPUs that differ from the same model under the same load",
      .examples = R"(  gpuward peers              this node's GPUs, over the agent's last ten minutes
  gpuward peers --for 2m     the same with no agent
  gpuward peers scrapes/     dcgm-exporter scrapes or nvidia-smi output, from many nodes
  gpuward peers --hub URL    the whole fleet, as its hub last compared it

Exit status: 0 none differs, 1 some do, 3 nothing to compare or unreadable input, 64 usage error.)",
      .options = options->hub.after(
          {{"PATH", &options->paths, "Files, folders, archives, or - for standard input; none for this node"},
           {"--for", &options->watch, "Watch this node for so long, and do not ask the agent", "TIME"},
           {"--across-jobs", &options->across_jobs, "Compare GPUs under like load whatever their jobs"}},
          "Ask this hub, for the whole fleet"),
      .run = [options](const CommonOptions& common) { return run_peers(*options, common); },
  };
}

}  // namespace gpuward
