#include "views/json_parts.h"
#include "views/mig_views.h"

namespace gpuward::mig {
namespace {

using json_parts::Json;
using json_parts::or_null;

Json devices_json(const Devices& devices) {
  Json json = Json::object();
  for (const auto& [name, count] : devices) json[spell({{name, 1}})] = count;
  return json;
}

Json sets_json(const std::vector<Devices>& sets) {
  Json json = Json::array();
  for (const Devices& devices : sets) json.push_back(devices_json(devices));
  return json;
}

Json layout_json(const Geometry& geometry, const Layout& layout) {
  Json json = Json::array();
  for (const Instance& instance : layout) {
    Json devices = Json::array();
    for (const Part& part : instance.parts) {
      devices.push_back({{"profile", spell(Instance{instance.profile, {}, {part}}.devices())},
                         {"compute_instance", or_null(part.id)},
                         {"uuid", or_null(part.uuid)}});
    }
    const Profile* profile = geometry.find(instance.profile);
    json.push_back({{"profile", instance.profile},
                    {"start", or_null(instance.start)},
                    {"size", profile != nullptr ? Json(profile->size) : Json()},
                    {"gpu_instance", or_null(instance.id)},
                    {"devices", devices}});
  }
  return json;
}

Json profiles_json(const Geometry& geometry, const Layout& layout) {
  Json json = Json::array();
  for (const Profile& profile : geometry.profiles) {
    json.push_back({{"name", profile.name},
                    {"id", or_null(profile.id)},
                    {"slices", profile.slices},
                    {"size", profile.size},
                    {"starts", profile.starts},
                    {"most", profile.most},
                    {"room_for", room_for(geometry, layout, profile)},
                    {"memory_mib", or_null(profile.memory_mib)},
                    {"multiprocessors", or_null(profile.multiprocessors)}});
  }
  return json;
}

Json plan_json(const GpuPlan& plan, const Goal& goal) {
  const Geometry& geometry = plan.state.geometry;
  Json legal = Json::array();
  for (const Layout& layout : legal_layouts(geometry, goal.devices).value_or(std::vector<Layout>{})) {
    Json places = Json::array();
    for (const Instance& instance : layout)
      places.push_back({{"profile", instance.profile}, {"start", or_null(instance.start)}});
    if (goal.is_enabled && !plan.obstacle) legal.push_back(places);
  }
  return {{"mig_enabled", goal.is_enabled},
          {"wanted", devices_json(goal.devices)},
          {"possible", !plan.obstacle},
          {"why_not", or_null(plan.obstacle)},
          {"closest", sets_json(plan.closest)},
          {"changes", plan.changes()},
          {"layout", plan.obstacle ? Json() : layout_json(geometry, plan.layout)},
          {"legal_layouts", legal}};
}

Json gpu_json(const GpuPlan& plan) {
  const GpuState& state = plan.state;
  const Geometry& geometry = state.geometry;
  const bool is_known = state.has_mig() && !state.problem;
  return {{"index", or_null(state.gpu.index)},
          {"uuid", or_null(state.gpu.uuid)},
          {"pci", or_null(state.gpu.pci)},
          {"name", or_null(state.gpu.name)},
          {"problem", or_null(state.problem)},
          {"mig_enabled", or_null(state.gpu.mig_enabled)},
          {"mig_pending", is_known ? Json(state.is_enabled() != state.has_other_mode_pending) : Json()},
          {"busy", or_null(state.why_busy())},
          {"layout", state.problem ? Json() : layout_json(geometry, state.layout)},
          {"profiles_from", geometry.profiles.empty() ? Json() : Json(geometry.is_from_driver() ? "driver" : "table")},
          {"profiles", profiles_json(geometry, plan.layout)},
          {"fill_with", sets_json(completions(geometry, devices_in(plan.layout)))},
          {"plan", plan.goal ? plan_json(plan, *plan.goal) : Json()}};
}

Json kubernetes_json(const Report& report) {
  const Resources resources = resources_of(report.gpus);
  return {{"mixed", resources.mixed},
          {"single", resources.single ? Json{{"nvidia.com/gpu", *resources.single}} : Json()}};
}

Json slurm_json(const GresPlan& plan) {
  std::string conf = plan.autodetect ? *plan.autodetect + '\n' : "";
  for (const GresPlan::Record& record : plan.records) conf += record.line + '\n';
  return {{"gres", plan.gres}, {"node_line", plan.node_line}, {"gres_conf", conf}};
}

}  // namespace

std::string render_json(const Report& report) {
  Json gpus = Json::array();
  for (const GpuPlan& plan : report.gpus) gpus.push_back(gpu_json(plan));
  const bool has_goal = std::ranges::any_of(report.gpus, [](const GpuPlan& plan) { return plan.goal.has_value(); });
  const auto& handover = report.handover;
  return json_parts::dump(
      {{"schema", json_parts::kSchema},
       {"outcome", has_goal ? Json(name_of(report.outcome)) : Json()},
       {"reason", or_null(report.reason)},
       {"gpus", gpus},
       {"kubernetes", report.holds_layouts() ? kubernetes_json(report) : Json()},
       {"slurm", report.gres ? slurm_json(*report.gres) : Json()},
       {"mig_manager", handover ? Json{{"config", or_null(handover->config)}, {"command", handover->command}} : Json()},
       {"notes", report.notes}});
}

}  // namespace gpuward::mig
