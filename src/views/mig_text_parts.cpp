#include "views/mig_text_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host_list.h"
#include "base/text.h"

namespace gpuward::mig::text_parts {
namespace {

std::string caption(const Instance& instance) {
  std::vector<std::string> parts;
  for (const Part& part : instance.parts) parts.push_back(fmt::format("{}c", part.slices));
  const bool is_whole = instance.devices().size() == 1 && instance.devices().begin()->first.text() == instance.profile;
  return is_whole ? instance.profile
                  : fmt::format("{} ({})", instance.profile, parts.empty() ? "0c" : join(parts, " "));
}

}  // namespace

std::string row(std::string_view label, std::string_view text, const Style& style) {
  return fmt::format("  {}{}\n", style.dim(fmt::format("{:<10}", label)), printable(text));
}

std::string rows(std::string_view label, const std::vector<std::string>& texts, const Style& style) {
  std::string out;
  for (const std::string& text : texts) out += row(out.empty() ? label : "", text, style);
  return out;
}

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
    out += style.bold(fmt::format("{} {}", indexes.size() == 1 ? "GPU" : "GPUs", list)) + text;
  }
  return out;
}

std::string indented(std::string_view text, std::size_t depth) {
  std::string out;
  while (!text.empty()) out += fmt::format("{:{}}{}\n", "", depth, take_line(text));
  return out;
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

}  // namespace gpuward::mig::text_parts
