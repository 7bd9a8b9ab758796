#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "views/mig_text_parts.h"
#include "views/mig_views.h"

namespace gpuward::mig {
namespace {

using text_parts::grouped;
using text_parts::indented;
using text_parts::notes_text;
using text_parts::picture;
using text_parts::present_text;
using text_parts::room_row;
using text_parts::row;
using text_parts::rows;
using text_parts::schedulers_text;

std::vector<std::string> spelled(const std::vector<Devices>& sets) {
  std::vector<std::string> texts;
  for (const Devices& devices : sets) texts.push_back(spell(devices));
  return texts;
}

std::string steps_text(const GpuPlan& plan) {
  const auto listed = [](const Layout& layout) {
    Devices whole;
    for (const Instance& instance : layout) ++whole[parse_profile(instance.profile).value_or(ProfileName{})];
    return spell(whole);
  };
  const Layout surplus = difference(plan.state.layout, plan.layout);
  const Layout missing = difference(plan.layout, plan.state.layout);
  std::vector<std::string> steps;
  if (const Layout kept = difference(plan.state.layout, surplus); !kept.empty())
    steps.push_back("keep " + listed(kept));
  if (!surplus.empty()) steps.push_back("destroy " + listed(surplus));
  if (plan.changes_mode()) steps.emplace_back(plan.is_enabled ? "turn MIG on" : "turn MIG off");
  if (!missing.empty()) steps.push_back("create " + listed(missing));
  return plan.changes() ? join(steps, "; ") : "none";
}

std::string alternatives_text(const GpuPlan& plan, const Style& style) {
  const Geometry& geometry = plan.state.geometry;
  const Devices devices = devices_in(plan.layout);
  std::vector<std::string> pictures;
  for (const Layout& layout : legal_layouts(geometry, devices).value_or(std::vector<Layout>{}))
    pictures.push_back(picture(geometry, layout));
  return rows("legal", pictures, style) + rows("fill with", spelled(completions(geometry, devices)), style);
}

std::string plan_text(const GpuPlan& plan, const Report& report, bool lists_all, const Style& style) {
  if (!plan.goal) return "";
  const Geometry& geometry = plan.state.geometry;
  if (plan.obstacle) {
    return row("wanted", spell(plan.goal->devices), style) + row("cannot", *plan.obstacle, style) +
           rows("closest", spelled(plan.closest), style);
  }
  const bool is_done = report.outcome == Outcome::changed;
  const bool is_live = plan.state.gpu.was_read();
  std::string out = is_live && plan.changes() ? row(is_done ? "before" : "now", present_text(plan.state), style) : "";
  out += row("layout", plan.is_enabled ? picture(geometry, plan.layout) : "MIG is off", style);
  if (is_live) out += row("changes", steps_text(plan), style);
  if (const Text busy = plan.changes() ? plan.state.why_busy() : std::nullopt) out += row("busy", *busy, style);
  return out + (lists_all && plan.is_enabled ? alternatives_text(plan, style) : room_row(geometry, plan.layout, style));
}

std::string outcome_text(const Report& report, const Style& style) {
  struct Wording {
    Verdict colour;
    std::string_view text;
  };
  constexpr auto kWordings = std::to_array<Wording>({
      {Verdict::healthy, ""},
      {Verdict::drain, "That is not possible"},
      {Verdict::healthy, "The GPUs have that layout already"},
      {Verdict::healthy, "The layout is applied"},
      {Verdict::warn, "A reboot is needed"},
      {Verdict::drain, "Nothing was changed"},
      {Verdict::drain, "It failed, and the old layout is back"},
      {Verdict::drain, "It failed, and the old layout is NOT back"},
  });
  const auto& [colour, text] = kWordings.at(static_cast<std::size_t>(report.outcome));
  if (text.empty()) return "";
  std::string out =
      fmt::format("{}{}.\n", style.in_colour_of(colour, text), report.reason ? ": " + printable(*report.reason) : "");
  if (report.handover && report.handover->config)
    out +=
        "\nAdd this config to mig-manager's ConfigMap, which the ClusterPolicy names in spec.migManager.config:\n\n" +
        indented(*report.handover->config, 4);
  if (report.handover)
    out += fmt::format("\nTo have it make the change, run:\n\n    {}\n", printable(report.handover->command));
  return out + (report.holds_layouts() ? "\n" : "");
}

}  // namespace

std::string render_plan_text(const Report& report, bool lists_all, const Style& style) {
  return grouped(report, style, [&](const GpuPlan& plan) { return plan_text(plan, report, lists_all, style); }) +
         outcome_text(report, style) + (report.holds_layouts() ? schedulers_text(report, style) : "") +
         notes_text(report);
}

std::string render_choices_text(const Report& report, const Style& style) {
  std::string out = grouped(report, style, [&](const GpuPlan& plan) {
    const Geometry& geometry = plan.state.geometry;
    return geometry.profiles.empty() ? row("now", present_text(plan.state), style)
                                     : rows("fill with", spelled(completions(geometry, {})), style);
  });
  out.pop_back();
  return out + notes_text(report);
}

}  // namespace gpuward::mig
