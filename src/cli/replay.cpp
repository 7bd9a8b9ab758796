#include "remedy/replay/replay.h"

#include <memory>

#include "base/files.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "sources/trace_files.h"
#include "views/replay_views.h"

namespace gpuward {
namespace {

struct ReplayOptions {
  std::vector<std::string> paths;
  std::string nodes;
  std::string actions;
  std::array<std::string, kAssumptions.size()> assumed;
};

Result<double> parse_assumption(const Assumption& assumption, std::string_view text) {
  if (!assumption.is_share) {
    if (const auto span = parse_duration(text)) return span->count();
    return fail("--{} must be a time such as 15m", assumption.option);
  }
  const auto share = take_decimal(text);
  if (!share || !text.empty() || *share < 0 || *share > 1)
    return fail("--{} must be a share from 0 to 1, such as 0.5", assumption.option);
  return *share;
}

Result<ActionChoice> parse_choice(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  const std::string_view subject = trim(text.substr(0, sign));
  const auto action = enum_named<Action>(trim(text.substr(sign + 1)));
  if (sign == std::string_view::npos || subject.empty() || !action)
    return fail("--actions: '{}' must be TEXT=ACTION, with an action such as reset-gpu, reboot or service-hardware",
                text);
  return ActionChoice{std::string(subject), *action};
}

Result<Assumptions> parse_assumptions(const ReplayOptions& options) {
  constexpr std::int64_t kMostNodes = 10'000'000;
  Assumptions assumptions{.nodes = parse_integer(options.nodes)};
  if (!options.nodes.empty() && (assumptions.nodes < 1 || assumptions.nodes > kMostNodes))
    return fail("--nodes must be a whole number from 1 to {}", kMostNodes);
  for (std::size_t i = 0; i < kAssumptions.size(); ++i) {
    if (options.assumed.at(i).empty()) continue;
    const auto value = parse_assumption(kAssumptions.at(i), options.assumed.at(i));
    if (!value) return fail(value.error());
    assumptions.*kAssumptions.at(i).value = *value;
  }
  if (options.actions.empty()) return assumptions;
  for (const std::string_view text : split(options.actions, ',')) {
    auto choice = parse_choice(text);
    if (!choice) return fail(choice.error());
    assumptions.actions.push_back(std::move(*choice));
  }
  return assumptions;
}

int run_replay(const ReplayOptions& options, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  const auto assumptions = parse_assumptions(options);
  if (!assumptions) return usage_error(assumptions.error().message);
  if (options.paths.empty()) return usage_error("name a trace, or - for standard input; see 'gpuward replay --help'");

  const auto trace = read_trace(options.paths);
  if (!trace) {
    print_error(trace.error().message);
    return kExitUnknown;
  }
  for (const auto& [file, why] : trace->left_out.files) print_error(fmt::format("{} is left out: {}", file, why));
  if (const std::int64_t strays = trace->left_out.stray_ends; strays > 0)
    print_error(
        fmt::format("left out {} with no start of the same node_id and fault_type", counted(strays, "fault_end")));
  const bool has_config = !common.config.empty() || path_exists(common.root + std::string(kDefaultConfigPath));
  const auto result = replay(*trace, *assumptions, has_config ? std::optional(config->remedy.policy) : std::nullopt);
  if (!result) return usage_error(result.error().message);
  return print_result(common.json ? render_replay_json(*result) : render_replay_text(*result, stdout_style()), 0);
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<ReplayOptions>();
  Command command{
      .name = "replay",
      .summary = "Compare what drain and remedy policies would have done on a fault history",
      .examples = "  gpuward replay fault_trace.json --nodes 400\n  gpuward replay histories/ --config proposed.toml",
      .options = {{"TRACE", &options->paths,
                   "Fault events, or each node's gpuward history --json: files, folders or -"},
                  {"--nodes", &options->nodes, "The size of the fleet, with the nodes that never failed", "N"},
                  {"--actions", &options->actions, "What faults call for, by class or by text in their cause",
                   "TEXT=ACTION,..."}},
      .run = [options](const CommonOptions& common) { return run_replay(*options, common); },
  };
  for (std::size_t i = 0; i < kAssumptions.size(); ++i) {
    const Assumption& each = kAssumptions.at(i);
    command.options.push_back({fmt::format("--{}", each.option), &options->assumed.at(i),
                               fmt::format("{} ({})", each.meaning, format_assumption(each, {})),
                               each.is_share ? "SHARE" : "TIME"});
  }
  return command;
}

}  // namespace gpuward
