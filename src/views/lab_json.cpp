#include "tenancy/syntax.h"
#include "views/json_parts.h"
#include "views/lab_views.h"

namespace gpuward::lab {
namespace {

using json_parts::Json;
using json_parts::list_of;
using json_parts::or_null;

Json port_json(const PublishedPort& port) {
  return {{"host_ip", json_parts::text_or_null(port.host_ip)},
          {"host_port", or_null(port.host_port)},
          {"port", port.port},
          {"protocol", port.protocol}};
}

Json gpu_json(const GpuRow& gpu) {
  return {{"uuid", gpu.uuid},
          {"number", or_null(gpu.number)},
          {"model", or_null(gpu.model)},
          {"owner", or_null(gpu.owner)},
          {"containers", gpu.containers},
          {"other_containers", gpu.other_containers},
          {"utilization_percent", or_null(gpu.utilization_percent)},
          {"memory_used_mib", or_null(gpu.memory_used_mib)},
          {"memory_total_mib", or_null(gpu.memory_total_mib)},
          {"processes", gpu.processes},
          {"verdict", name_of(gpu.health)},
          {"finding", or_null(gpu.finding)}};
}

Json container_json(const ContainerRow& container) {
  return {{"name", container.name},       {"group", container.group},
          {"id", container.id},           {"image", container.image},
          {"state", container.state},     {"status", container.status},
          {"gpus", container.gpus},       {"ports", list_of(container.ports, port_json)},
          {"made_by", container.made_by}, {"made_at", container.made_at}};
}

Json group_json(const Group& group) {
  const auto folder_json = [](const FolderRule& rule) {
    return Json{{"path", rule.path}, {"read_only", rule.read_only}};
  };
  return {{"name", group.name},
          {"pi", group.pi.name},
          {"members", list_of(group.members, [](const Member& member) { return member.name; })},
          {"gpus", list_of(group.shares, [](const Share& share) { return share.uuid; })},
          {"folders", list_of(group.allowance.folders, folder_json)},
          {"ports", list_of(group.allowance.ports, [](const PortRange& range) { return text_of(range); })},
          {"images", group.allowance.images},
          {"network", or_null(group.network)}};
}

}  // namespace

std::string render_lab_json(const Answer& answer, const Request& request) {
  Json json{{"schema", json_parts::kSchema}};
  if (request.verb == Verb::status) json["gpus"] = list_of(answer.gpus, gpu_json);
  if (request.verb == Verb::ps) json["containers"] = list_of(answer.containers, container_json);
  if (request.verb == Verb::groups) json["groups"] = list_of(answer.groups, group_json);
  if (request.verb > Verb::desktop) {
    json["changed"] = !request.dry_run && (!answer.denial || !answer.done.empty());
    json["text"] = join(answer.done, " ");
  }
  if (const auto& desktop = answer.desktop) {
    json["desktop"] = {{"container", desktop->container},
                       {"password", desktop->password},
                       {"resolution", desktop->resolution},
                       {"ports", list_of(desktop->ports, port_json)}};
  }
  json["warnings"] = answer.warnings;
  json["error"] = answer.denial ? Json(answer.denial->message) : Json();
  json["rule"] = answer.denial && answer.denial->rule != Rule::none ? Json(name_of(answer.denial->rule)) : Json();
  return json_parts::dump(json);
}

}  // namespace gpuward::lab
