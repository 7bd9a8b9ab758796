#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "base/units.h"
#include "views/mig_views.h"

namespace gpuward::mig {
namespace {

// Unlike Style::labelled, it keeps spaces and never wraps.
std::string row(std::string_view label, std::string_view text, const Style& style) {
  return fmt::format("  {}{}\n", style.dim(fmt::format("{:<10}", label)), printable(text));
}

std::string rows(std::string_view label, const std::vector<std::string>& texts, const Style& style) {
  std::string out;
  for (const std::string& text : texts) out += row(out.empty() ? label : "", text, style);
  return out;
}

std::string caption(const Instance& instance) {
  std::vector<std::string> parts;
  for (const Part& part : instance.parts) parts.push_back(fmt::format("{}c", part.slices));
  const bool is_whole = instance.devices().size() == 1 && instance.devices().begin()->first.text() == instance.profile;
  return is_whole ? instance.profile
                  : fmt::format("{} ({})", instance.profile, parts.empty() ? "0c" : join(parts, " "));
}

// "|1g.10gb|.......|    2g.20gb    |", to the scale of the memory.
std::string picture(const Geometry& geometry, const Layout& layout) {
  std::size_t scale = 8;
  for (const Instance& instance : layout) {
    const Profile* profile = geometry.find(instance.profile);
    if (profile == nullptr || !instance.start) return spell(devices_in(layout));
    scale = std::max<std::size_t>(scale, caption(instance).size() / std::max(profile->size, 1) + 1);
  }
  if (geometry.profiles.empty()) return "no instances";
  std::string out = "|";
  for (int slice = 0; slice < geometry.memory_slices();) {
    const auto instance = std::ranges::find(layout, slice, &Instance::start);
    const int size = instance == layout.end() ? 1 : std::max(geometry.find(instance->profile)->size, 1);
    out += instance == layout.end() ? std::string(scale - 1, '.') + '|'
                                    : fmt::format("{:^{}}|", caption(*instance), size * scale - 1);
    slice += size;
  }
  return out;
}

std::string present_text(const GpuState& state) {
  if (state.problem) return "unknown: " + *state.problem;
  if (!state.has_mig()) return "it does not have MIG";
  const std::string pending =
      state.is_enabled() ? "; MIG goes off at the next reset" : "; it comes on at the next reset";
  return (state.is_enabled() ? picture(state.geometry, state.layout) : "MIG is off") +
         (state.has_other_mode_pending ? pending : "");
}

std::string room_row(const Geometry& geometry, const Layout& layout, const Style& style) {
  std::vector<std::string> room;
  for (const Profile& profile : geometry.profiles) {
    if (const int count = profile.is_plain() ? room_for(geometry, layout, profile) : 0; count > 0)
      room.push_back(count == 1 ? profile.name : fmt::format("{}:{}", profile.name, count));
  }
  return room.empty() || layout.empty() ? "" : row("room for", join(room, " or "), style);
}

// GPUs about which there is the same to say share a heading.
std::string grouped(const Report& report, const Style& style, const std::function<std::string(const GpuPlan&)>& body) {
  struct Group {
    std::string text;
    std::vector<std::string> indexes;
  };
  std::vector<Group> groups;
  for (const GpuPlan& plan : report.gpus) {
    const Gpu& gpu = plan.state.gpu;
    const std::string said = body(plan);
    if (said.empty()) continue;
    const std::string text = fmt::format("  {}\n{}\n", printable(gpu.name.value_or("")), said);
    auto group = std::ranges::find(groups, text, &Group::text);
    if (group == groups.end()) group = groups.insert(group, {text});
    group->indexes.push_back(fmt::format("g{}", gpu.index.value_or(0)));
  }
  std::string out;
  for (const auto& [text, indexes] : groups) {
    std::string list = compress_host_list(indexes);
    std::erase_if(list, [](char c) { return c == 'g' || c == '[' || c == ']'; });
    out += style.bold((indexes.size() == 1 ? "GPU " : "GPUs ") + list) + text;
  }
  return out;
}

std::string indented(std::string_view text, std::size_t depth = 2) {
  std::string out;
  while (!text.empty()) out += fmt::format("{:{}}{}\n", "", depth, take_line(text));
  return out;
}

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

std::string schedulers_text(const Report& report, const Style& style) {
  const Resources resources = resources_of(report.gpus);
  std::vector<std::string> offered;
  for (const auto& [name, count] : resources.mixed) offered.push_back(fmt::format("{}: {}", name, count));
  if (resources.without_a_name > 0)
    offered.push_back(fmt::format("no resource for {}", counted(resources.without_a_name, "partial compute instance")));
  std::string out = style.bold("Kubernetes") + ", by MIG strategy\n" + rows("mixed", offered, style);
  out += row("single",
             resources.single ? fmt::format("nvidia.com/gpu: {}", *resources.single)
                              : "not possible: it needs one profile on every GPU",
             style);
  if (!report.gres) return out;
  std::vector<std::string> lines;
  if (report.gres->autodetect) lines.push_back(*report.gres->autodetect);
  for (const GresPlan::Record& record : report.gres->records) lines.push_back(record.line);
  return out + '\n' + style.bold("Slurm") + '\n' + rows("gres.conf", lines, style) +
         row("node", report.gres->nodes ? report.gres->node_line : "Gres=" + report.gres->gres, style);
}

std::string notes_text(const Report& report) {
  std::string out;
  for (const std::string& note : report.notes) out += printable(note) + '\n';
  return out.empty() ? out : '\n' + out;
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
