// From the command line to a plan for each GPU.

#include <algorithm>

#include "agent/mig/holders.h"
#include "agent/mig/undo_file.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/mig_commands.h"
#include "cli/settings.h"
#include "driver/mig/control.h"
#include "model/snapshot.h"
#include "slurm/conf/gres_plan.h"
#include "sources/hardware.h"
#include "sources/mig_config_file.h"

namespace gpuward {
namespace {

using mig::GpuPlan;
using mig::GpuState;

// One goal for all the GPUs is a config of one entry.
Result<mig::NamedConfig> config_from_words(const MigArguments& arguments) {
  if (!arguments.slices.empty() && !arguments.file.empty()) return fail("give slices or --file, not both");
  if (arguments.slices.empty()) return mig::NamedConfig{};
  return mig::parse_goal(arguments.slices).map([](mig::Goal goal) {
    return mig::NamedConfig{.entries = {{.goal = std::move(goal)}}};
  });
}

Result<std::vector<GpuState>> gpus_of_model(const MigArguments& arguments, const mig::NamedConfig& config) {
  if (parse_integer(arguments.model))
    return fail("--model takes a model such as h100; --gpus chooses among this node's");
  const auto model = mig::find_model(arguments.model);
  if (!model) return fail("--model: {}", model.error().message);
  std::int64_t named = 1;
  for (const mig::ConfigEntry& entry : config.entries) {
    if (entry.indexes && !entry.indexes->empty()) named = std::max(named, std::ranges::max(*entry.indexes) + 1);
  }
  const Number count = arguments.count.empty() ? named : parse_integer(arguments.count);
  if (count < 1 || count > static_cast<std::int64_t>(kMostGpus)) return fail("--count must be from 1 to {}", kMostGpus);
  std::vector<GpuState> gpus;
  for (std::int64_t index = 0; index < *count; ++index) gpus.push_back(mig::state_of(**model, index));
  return gpus;
}

bool names_gpu(std::string_view word, const Gpu& gpu) {
  if (word.starts_with("GPU-")) return gpu.uuid.value_or("").starts_with(word);
  if (const auto address = parse_pci_address(word)) return gpu.pci == address;
  const Number first = parse_integer(word.substr(0, word.find('-')));
  const Number last = parse_integer(after(word, "-").value_or(word));
  return first && last && first <= gpu.index && gpu.index <= last;
}

Result<std::vector<Number>> chosen_indexes(const std::string& list, const std::vector<GpuState>& gpus) {
  // As from a script's variable that is not set.
  if (trim(list).empty()) return fail("--gpus is empty; leave it out for all of them");
  std::vector<Number> chosen;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view word = trim(item);
    const std::size_t before = chosen.size();
    for (const GpuState& state : gpus) {
      if (word == "all" || names_gpu(word, state.gpu)) chosen.push_back(state.gpu.index);
    }
    if (chosen.size() == before) return fail("--gpus: '{}' is not the index, UUID or PCI address of a GPU here", word);
    if (chosen.size() > before + 1 && word.starts_with("GPU-")) return fail("--gpus: '{}' begins several UUIDs", word);
    const Number last = parse_integer(after(word, "-").value_or(""));
    if (last && !word.starts_with("GPU-") && !holds(chosen, last))
      return fail("--gpus: there is no GPU {} here", *last);
  }
  return chosen;
}

// As with mig-parted, "all" passes over GPUs that have no MIG.
std::optional<mig::Goal> goal_for(const GpuState& state, const mig::NamedConfig& config, bool is_named) {
  const mig::ConfigEntry* entry = config.entry_for(state.gpu.index.value_or(0), state.id);
  if (entry == nullptr || (!state.has_mig() && !entry->indexes && !is_named)) return std::nullopt;
  return entry->goal;
}

// Whether a config is for a GPU that cannot be read may depend on its model.
bool may_concern(const mig::NamedConfig& config, const GpuState& state) {
  return std::ranges::any_of(config.entries, [&](const mig::ConfigEntry& entry) {
    return !entry.indexes || holds(*entry.indexes, state.gpu.index);
  });
}

Result<void> plan_gpus(const MigArguments& arguments, const mig::NamedConfig& config, std::vector<GpuState> gpus,
                       const std::vector<Number>& chosen, mig::Report& report) {
  for (GpuState& state : gpus) {
    const bool is_chosen = holds(chosen, state.gpu.index);
    if (is_chosen && state.problem && may_concern(config, state))
      return fail("{} cannot be read: {}; see gpuward check, or choose the others with --gpus", state.gpu.label(),
                  *state.problem);
    auto goal = is_chosen ? goal_for(state, config, arguments.names_gpus()) : std::nullopt;
    if (is_chosen || arguments.has_goal()) report.gpus.push_back(mig::plan_gpu(std::move(state), std::move(goal)));
  }
  if (std::ranges::any_of(report.gpus, [](const GpuPlan& plan) { return plan.obstacle.has_value(); }))
    report.outcome = mig::Outcome::impossible;
  return {};
}

Text why_nothing_applies(const MigArguments& arguments, const mig::NamedConfig& config, const mig::Report& report) {
  const auto has_goal = [](const GpuPlan& plan) { return plan.goal.has_value(); };
  if (!arguments.has_goal() || std::ranges::any_of(report.gpus, has_goal)) return std::nullopt;
  const GpuState& first = report.gpus.front().state;
  if (std::ranges::none_of(report.gpus, [](const GpuPlan& plan) { return plan.state.has_mig(); }))
    return fmt::format("no GPU here has MIG; the first is {}", first.gpu.name.value_or("unnamed"));
  return fmt::format("no entry of '{}' is for these GPUs; the first is {}, with the id {}", config.name,
                     first.gpu.name.value_or("unnamed"), mig::PciId{first.id.device}.text());
}

void note_absent_indexes(const mig::NamedConfig& config, mig::Report& report) {
  std::vector<std::string> absent;
  for (const mig::ConfigEntry& entry : config.entries) {
    for (const std::int64_t index : entry.indexes.value_or(std::vector<std::int64_t>{})) {
      if (index >= std::ssize(report.gpus)) add_once(absent, std::to_string(index));
    }
  }
  if (!absent.empty()) report.notes.push_back("The config also names GPUs that are not here: " + some_of(absent) + '.');
}

// The GPUs as they are, or as they will be where the plan has not been carried out.
Hardware hardware_for(const MigRun& run) {
  Hardware hardware;
  const std::vector<GpuPlan>& plans = run.report.gpus;
  if (plans.front().state.gpu.was_read()) {
    hardware = read_live_host(run.site.root);
    static_cast<void>(add_live_gpus(hardware, run.site.root, deadline_in(run.timeout)));
  } else {
    for (const GpuPlan& plan : plans) hardware.gpus.push_back({plan.state.gpu});
  }
  for (PlacedGpu& placed : hardware.gpus) {
    const auto plan =
        std::ranges::find(plans, placed.gpu.index, [](const GpuPlan& its) { return its.state.gpu.index; });
    if (run.report.outcome != mig::Outcome::planned || plan == plans.end() || !plan->changes()) continue;
    placed.gpu.mig_enabled = plan->is_enabled;
    placed.gpu.mig_devices.clear();
    for (const auto& [name, count] : devices_in(plan->layout))
      placed.gpu.mig_devices.insert(placed.gpu.mig_devices.end(), count, {.profile = name.text()});
  }
  return hardware;
}

}  // namespace

int with_mig_plan(const MigArguments& arguments, const CommonOptions& common, const std::function<int(MigRun&)>& act) {
  const auto settings = load_config(common);
  if (!settings) return usage_error(settings.error().message);
  const auto timeout = choose_timeout(arguments.timeout, *settings);
  if (!timeout) return usage_error(timeout.error().message);
  if (!arguments.count.empty() && arguments.model.empty()) return usage_error("--count goes with --model");
  auto config = config_from_words(arguments);
  if (!config) return usage_error(config.error().message);
  if (!arguments.file.empty()) {
    const auto configs = mig::read_parted_configs(arguments.file);
    if (!configs) return print_failure(configs.error());
    config = mig::select_config(*configs, arguments.name);
    if (!config) return usage_error(fmt::format("{}: {}", arguments.file, config.error().message));
  }

  auto gpus = arguments.model.empty() ? mig::read_gpus(*timeout) : gpus_of_model(arguments, *config);
  if (!gpus && !arguments.model.empty()) return usage_error(gpus.error().message);
  if (!gpus) return print_failure({gpus.error().message + "; without one, show and plan take --model"});
  const auto chosen = chosen_indexes(arguments.gpus, *gpus);
  if (!chosen) return usage_error(chosen.error().message);

  MigRun run{{*settings, common.root, state_dir_of(common, *settings)}, *timeout};
  if (const auto planned = plan_gpus(arguments, *config, std::move(*gpus), *chosen, run.report); !planned)
    return print_failure(planned.error());
  if (const Text why = why_nothing_applies(arguments, *config, run.report)) {
    run.report.outcome = mig::Outcome::impossible;
    run.report.reason = why;
  }
  note_absent_indexes(*config, run.report);
  if (arguments.model.empty() && arguments.format.empty()) note_holders(run.site, run.report.gpus);
  return act(run);
}

void add_mig_advice(MigRun& run) {
  mig::Report& report = run.report;
  const auto any = [&](auto is_true) { return std::ranges::any_of(report.gpus, is_true); };
  if (report.holds_layouts()) {
    if (auto gres = slurm_conf::plan_gres(hardware_for(run), {}, {})) report.gres = std::move(*gres);
  }
  if (any([](const GpuPlan& plan) { return plan.state.is_denied && plan.state.is_enabled(); }))
    report.notes.emplace_back("Only root is told where the instances are, and so which of them could stay.");
  const std::string undo_file = mig::UndoFile::path_in(run.site.state_dir);
  if (report.gpus.front().state.gpu.was_read() && path_exists(undo_file))
    report.notes.push_back(
        "A change has not come to its end. To go back to the layout before it, run: gpuward mig apply -f " +
        shell_word(undo_file));
}

}  // namespace gpuward
