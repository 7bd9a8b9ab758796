#include <unistd.h>

#include <memory>

#include "base/environment.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/hub_client.h"
#include "cli/screen.h"
#include "cli/settings.h"
#include "hub/service.h"
#include "views/fleet_state_views.h"

namespace gpuward {
namespace {

struct ViewOptions {
  std::string node;
  HubOptions hub;
  bool watches = false;
};

struct Look {
  std::string text;
  Verdict verdict = Verdict::unknown;
};

Result<Look> look_at_fleet(HubClient& hub, bool as_json) {
  constexpr std::int64_t kMostNodes = 1000;
  auto overview = hub.get<fleet::Overview>(ApiPath("overview"));
  if (!overview) return fail(overview.error());
  fleet::FleetState state{std::move(*overview)};
  const fleet::VerdictCounts& counts = state.overview.nodes;
  if (const std::int64_t unwell = counts.drain + counts.warn + counts.unknown + state.overview.nodes_out_of_service;
      unwell > 0) {
    auto list = hub.get<fleet::NodeList>(ApiPath("nodes").with("limit", Number(std::min(unwell, kMostNodes))));
    if (!list) return fail(list.error());
    state.unwell = std::move(list->nodes);
    std::erase_if(state.unwell,
                  [](const fleet::NodeRow& row) { return row.verdict == Verdict::healthy && !row.drain; });
  }
  return Look{as_json ? render_overview_json(state) : render_overview_text(state, stdout_style()), state.verdict()};
}

Result<Look> look_at_node(HubClient& hub, const std::string& name, bool as_json) {
  const auto session = hub.get<fleet::Session>(ApiPath("session"));
  if (!session) return fail(session.error());
  const auto found = hub.find<fleet::NodeDetail>(ApiPath("nodes", name));
  if (!found) return fail(found.error());
  const std::optional<fleet::NodeDetail>& node = *found;
  if (!node) return fail("the hub knows no node named '{}'", name);
  return Look{as_json ? render_node_json(*node, session->is_simulated)
                      : render_node_text(*node, session->is_simulated, stdout_style()),
              node->row.verdict};
}

int show(HubClient& hub, const ViewOptions& options, bool as_json) {
  const auto look = [&] {
    return options.node.empty() ? look_at_fleet(hub, as_json) : look_at_node(hub, options.node, as_json);
  };
  auto seen = look();
  if (!seen) return print_failure(seen.error());
  if (!options.watches) return print_result(seen->text, static_cast<int>(seen->verdict));
  const Screen screen;
  Screen::show(seen->text);
  while (screen.wait(Seconds(2))) {
    seen = look();
    Screen::show(seen ? seen->text : printable(seen.error().message));
  }
  return 0;
}

int run_fleet(ViewOptions options, const CommonOptions& common) {
  if (options.watches && (common.json || ::isatty(STDOUT_FILENO) == 0))
    return usage_error("--watch needs a terminal, and does not go with --json");
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  std::string& urls = options.hub.urls;
  if (urls.empty()) urls = environment_variable("GPUWARD_HUB").value_or(join(config->uplink.hubs, ","));
  if (urls.empty()) urls = fmt::format("http://127.0.0.1:{}", fleet::kHubPort);
  auto hub = HubClient::open(options.hub, config->uplink, config->timeout);
  return hub ? show(*hub, options, common.json) : usage_error(hub.error().message);
}

}  // namespace

Command fleet_command() {
  const auto options = std::make_shared<ViewOptions>();
  return {
      .name = "fleet",
      .summary = "Show what needs attention in the whole fleet, or in one of its nodes",
      .examples = R"(  gpuward fleet --hub https://hub1:9410,https://hub2:9410 --token-file ~/.gpuward-token
  gpuward fleet gpu07

Without --hub it asks GPUWARD_HUB, else [uplink] hubs, else a hub on this machine.
Exit status, by the worst node: 0 healthy, 1 warn, 2 drain, 3 unknown or no answer, 64 usage error.)",
      .options = options->hub.after({{"NODE", &options->node, "Show this node in detail"},
                                     {"--watch", &options->watches, "Keep it up to date; q leaves"}},
                                    "The hub; of several, with commas between, the first that answers"),
      .run = [options](const CommonOptions& common) { return run_fleet(*options, common); },
  };
}

}  // namespace gpuward
