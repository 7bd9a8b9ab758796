// NVLinks, against the configuration or else the node's other GPUs. Never against the data sheet.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "rules/mig_links.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

using enum Severity;

// MIG turns a GPU's links off.
Number comparable_links(const Gpu& gpu) {
  return gpu.mig_enabled == true || gpu.trouble ? std::nullopt : gpu.nvlinks_up();
}

struct Expectation {
  std::int64_t links;
  Severity severity;
  std::string because;
};

std::optional<Expectation> expectation_from_peers(const Gpu& gpu, const std::vector<Gpu>& all) {
  std::vector<std::int64_t> counts;
  for (const Gpu& other : all) {
    if (const Number links = comparable_links(other); links && other.name == gpu.name) counts.push_back(*links);
  }
  const std::int64_t most = std::ranges::max(counts);
  const std::string name = gpu.name.value_or("");
  const bool on_baseboard = contains(name, "SXM") || contains(name, "HBM") || contains(name, "B200") ||
                            contains(name, "B300") || (contains(name, "H200") && !contains(name, "NVL"));
  // Cards are bridged in pairs or not at all, as their owner likes.
  if (gpu.nvlinks_up() == 0 && !on_baseboard) return std::nullopt;
  const bool is_majority = 2 * std::ranges::count(counts, most) > std::ssize(counts);
  // Part of a V100 or P100 mesh, as clouds rent it out, is uneven by design.
  if (!is_majority && (contains(name, "V100") || contains(name, "P100"))) return std::nullopt;
  return Expectation{most, is_majority ? critical : warning, "other GPUs of its model here have"};
}

std::string links_down(const Gpu& gpu) {
  std::vector<std::string> down;
  for (const NvLink& link : gpu.nvlinks) {
    if (link.up == false) down.push_back(std::to_string(link.index));
  }
  return down.empty() ? fmt::format("links up: {}", gpu.nvlinks_up().value_or(0))
                      : "inactive links: " + join(down, ", ");
}

void judge_link_count(const NodeView& view, GpuRef ref, Findings& findings) {
  const Gpu& gpu = view.node.gpus[ref];
  if (gpu.mig_enabled == true) return;
  Number up = comparable_links(gpu);
  // NVML calls the links of a GPU that has lost them all "not supported".
  const bool has_none =
      gpu.source == "NVML" && gpu.nvlinks.empty() && gpu.failed_readings.empty() && gpu.refused_readings.empty();
  if (view.policy.nvlinks_per_gpu && has_none && !gpu.trouble) up = 0;
  if (!up) return;
  const auto expected = view.policy.nvlinks_per_gpu
                            ? Expectation{*view.policy.nvlinks_per_gpu, critical, "the configuration expects"}
                            : expectation_from_peers(gpu, view.node.gpus);
  if (!expected || *up >= expected->links) return;
  const auto due = [&](const Gpu& other) {
    const bool may_be_unbridged =
        !view.policy.nvlinks_per_gpu && &other != &gpu && other.mig_enabled != true && other.nvlinks_up() <= 0;
    return may_be_unbridged ? 0 : expected->links;
  };
  if (lacks_links_for_mig(gpu, view.node, due)) return;
  const bool drains = expected->severity == critical && !view.is_just_booted();
  findings.push_back(
      view.about_gpu(ref, {"nvlink-down", drains ? critical : warning, drains ? Action::reset_gpu : Action::watch},
                     fmt::format("has {} up, and {} {}{}", counted(*up, "NVLink"), expected->because, expected->links,
                                 view.is_just_booted() ? "; the node has only just booted" : ""),
                     links_down(gpu)));
}

// One look gives a count since the driver loaded, and no rate, so it never drains.
void judge_link_counters(const NodeView& view, GpuRef ref, Findings& findings) {
  constexpr std::int64_t kManyErrors = 1000;
  constexpr std::int64_t kManyRecoveries = 5;
  std::vector<std::string> links;
  std::vector<std::string> readings;
  bool many = false;
  for (const NvLink& link : view.node.gpus[ref].nvlinks) {
    if (link.crc_errors.value_or(0) + link.replays.value_or(0) + link.recoveries.value_or(0) == 0) continue;
    many = many || link.crc_errors >= kManyErrors || link.replays >= kManyErrors || link.recoveries >= kManyRecoveries;
    links.push_back(std::to_string(link.index));
    readings.push_back(fmt::format("link {}{}: {} CRC errors, {} replays, {} recoveries", link.index,
                                   link.peer_is_switch == true ? " to an NVSwitch"
                                   : link.peer                 ? " to " + link.peer->text()
                                                               : "",
                                   link.crc_errors.value_or(0), link.replays.value_or(0), link.recoveries.value_or(0)));
  }
  if (links.empty()) return;
  findings.push_back(view.about_gpu(
      ref, {"nvlink-errors", many ? warning : info, Action::watch},
      fmt::format("has counted errors on NVLink {} since the driver loaded", join(links, ", ")), join(readings, "; ")));
  findings.back().from_one_look = true;
}

}  // namespace

void judge_nvlinks(const NodeView& view, Findings& findings) {
  for (GpuRef gpu = 0; gpu < view.node.gpus.size(); ++gpu) {
    judge_link_count(view, gpu, findings);
    judge_link_counters(view, gpu, findings);
  }
}

}  // namespace gpuward
