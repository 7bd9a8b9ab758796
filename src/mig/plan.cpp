#include "mig/plan.h"

#include <algorithm>
#include <set>

#include "mig/closest.h"

namespace gpuward::mig {
namespace {

Goal outcome_of(const GpuPlan& plan) {
  return {plan.is_enabled, devices_in(plan.layout)};
}

// FNV-1a, which unlike std::hash is the same everywhere.
std::uint32_t digest(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return hash;
}

}  // namespace

Layout difference(const Layout& layout, const Layout& other) {
  Layout rest = layout;
  std::erase_if(rest, [&](const Instance& instance) {
    return std::ranges::any_of(
        other, [&](const Instance& same) { return same.start == instance.start && same.is_like(instance); });
  });
  return rest;
}

bool GpuPlan::changes_mode() const {
  return goal && !obstacle && (is_enabled != state.is_enabled() || state.has_other_mode_pending);
}

bool GpuPlan::changes() const {
  return changes_mode() || !difference(layout, state.layout).empty() || !difference(state.layout, layout).empty();
}

GpuPlan plan_gpu(GpuState state, std::optional<Goal> goal) {
  GpuPlan plan{.goal = std::move(goal), .is_enabled = state.is_enabled(), .layout = state.layout};
  plan.state = std::move(state);
  if (!plan.goal) return plan;
  const Geometry& geometry = plan.state.geometry;
  Devices& devices = plan.goal->devices;
  devices = resolve(devices, geometry);
  if (plan.goal->is_enabled && !plan.state.has_mig()) {
    plan.obstacle = "it does not have MIG";
  } else if (!devices.empty() && geometry.profiles.empty()) {
    plan.obstacle =
        "neither the driver nor the table gives its profiles; turn MIG on first, with 'empty' for the slices";
  } else if (auto layout = best_layout(geometry, devices, plan.state.layout)) {
    plan.is_enabled = plan.goal->is_enabled;
    plan.layout = std::move(*layout);
  } else {
    plan.obstacle = layout.error().message;
    plan.closest = closest(geometry, devices);
  }
  return plan;
}

NamedConfig config_of(const std::vector<GpuPlan>& plans, std::string name) {
  NamedConfig config{std::move(name)};
  bool has_all = true;
  for (const GpuPlan& plan : plans) {
    has_all = has_all && !plan.state.problem;
    if (!plan.state.has_mig() || plan.state.problem) continue;
    auto entry = std::ranges::find(config.entries, outcome_of(plan), &ConfigEntry::goal);
    if (entry == config.entries.end())
      entry = config.entries.insert(entry, {.indexes = std::vector<std::int64_t>{}, .goal = outcome_of(plan)});
    entry->indexes->push_back(plan.state.gpu.index.value_or(0));
  }
  if (config.entries.size() == 1 && has_all) config.entries.front().indexes.reset();
  return config;
}

ConfigName name_for(const std::vector<GpuPlan>& plans) {
  std::set<Text> stock;
  std::string all;
  for (const GpuPlan& plan : plans) {
    if (!plan.state.has_mig()) continue;
    stock.insert(stock_config_name(outcome_of(plan), plan.state.geometry));
    all += (plan.is_enabled ? spell(devices_in(plan.layout)) : "off") + ';';
  }
  if (stock.size() == 1 && *stock.begin()) return {**stock.begin(), true};
  return {fmt::format("custom-{:08x}", digest(all))};
}

Resources resources_of(const std::vector<GpuPlan>& plans) {
  constexpr const char* kWholeGpu = "nvidia.com/gpu";
  Resources resources;
  bool has_empty_gpu = false;
  for (const GpuPlan& plan : plans) {
    const Devices devices = devices_in(plan.layout);
    if (!plan.is_enabled && !plan.state.problem) ++resources.mixed[kWholeGpu];
    has_empty_gpu = has_empty_gpu || (plan.is_enabled && devices.empty());
    for (const auto& [name, count] : devices) {
      const Text resource = resource_name(name);
      (resource ? resources.mixed[*resource] : resources.without_a_name) += count;
    }
  }
  if (resources.mixed.size() == 1 && !has_empty_gpu && resources.without_a_name == 0)
    resources.single = resources.mixed.begin()->second;
  return resources;
}

}  // namespace gpuward::mig
