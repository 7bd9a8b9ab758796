#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "views/mig_text_parts.h"
#include "views/mig_views.h"

namespace gpuward::mig {
namespace {

using text_parts::grouped;
using text_parts::indented;
using text_parts::notes_text;
using text_parts::present_text;
using text_parts::room_row;
using text_parts::row;
using text_parts::rows;
using text_parts::schedulers_text;

std::string profiles_text(const Geometry& geometry, const Style& style) {
  if (geometry.profiles.empty()) return "";
  Table table{{geometry.is_from_driver() ? "Profile" : "Profile (from the table)", "ID", "Compute", "Memory", "SMs",
               "Size", "Most", "Begins at"}};
  for (const Profile& profile : geometry.profiles) {
    std::vector<std::string> starts;
    for (const int start : profile.starts) starts.push_back(std::to_string(start));
    table.push_back({profile.name, profile.id ? std::to_string(*profile.id) : "",
                     fmt::format("{}/{}", profile.slices, geometry.slices()),
                     fmt::format("{}/{}", profile.size, geometry.memory_slices()),
                     profile.multiprocessors ? std::to_string(*profile.multiprocessors) : "",
                     mib_text(Decimal(profile.memory_mib)), std::to_string(profile.most), join(starts, ",")});
  }
  return indented(plain_table(table, style));
}

std::string devices_text(const Layout& layout, const Style& style) {
  std::vector<std::string> lines;
  for (const Instance& instance : layout) {
    if (instance.parts.empty()) lines.push_back(instance.profile + " has no compute instance, so nothing can use it");
    for (const Part& part : instance.parts) {
      if (part.uuid)
        lines.push_back(fmt::format("{:<15} {}", spell(Instance{instance.profile, {}, {part}}.devices()), *part.uuid));
    }
  }
  return rows("devices", lines, style);
}

}  // namespace

std::string render_state_text(const Report& report, const Style& style) {
  const bool is_live = report.gpus.front().state.gpu.was_read();
  std::string out = grouped(report, style, [&](const GpuPlan& plan) -> std::string {
    const GpuState& state = plan.state;
    if (!is_live) return "";
    const Text busy = state.problem ? std::nullopt : state.why_busy();
    return row("now", present_text(state), style) + devices_text(state.layout, style) +
           room_row(state.geometry, state.layout, style) + (busy ? row("busy", *busy, style) : "");
  });
  out += grouped(report, style, [&](const GpuPlan& plan) { return profiles_text(plan.state.geometry, style); });
  if (std::ranges::any_of(report.gpus, &GpuPlan::is_enabled)) out += schedulers_text(report, style) + '\n';
  out.pop_back();
  return out + notes_text(report);
}

}  // namespace gpuward::mig
