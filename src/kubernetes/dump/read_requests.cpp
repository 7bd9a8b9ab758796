#include "kubernetes/dump/fields.h"

namespace gpuward::k8s {
namespace {

// A limit stands in for a missing request.
Amounts written_requests(Value resources, Fields& fields) {
  Amounts requests = fields.amounts(fields.map(resources)["requests"]);
  for (const Amount& limit : fields.amounts(resources["limits"]).list) {
    if (!requests.has(limit.resource)) requests.list.push_back(limit);
  }
  return requests;
}

bool resize_is_infeasible(Value status) {
  for (const Value condition : status["conditions"]) {
    if (condition["type"].text() == "PodResizePending") return condition["reason"].text() == "Infeasible";
  }
  return false;
}

// While a container is resized in place, it holds the larger of what it has and what it is to get.
Amounts held_by(Value container, Value statuses, bool cannot_resize, Fields& fields) {
  Amounts held = written_requests(container["resources"], fields);
  for (const Value status : statuses) {
    if (status["name"].text() != container["name"].text() || !status["resources"]) continue;
    if (cannot_resize) held = {};
    held.raise_to(fields.amounts(status["resources"]["requests"]));
    held.raise_to(fields.amounts(status["allocatedResources"]));
  }
  return held;
}

bool can_be_set_for_a_pod(std::string_view resource) {
  return resource == kCpu || resource == kMemory || resource.starts_with("hugepages-");
}

}  // namespace

Amounts read_requests(Value object, Fields& fields) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  const bool cannot_resize = resize_is_infeasible(status);
  Amounts total;
  for (const Value container : spec["containers"]) {
    total.add(held_by(container, status["containerStatuses"], cannot_resize, fields));
  }

  // Init containers run one at a time, each beside the sidecars that were started before it.
  Amounts sidecars;
  Amounts peak;
  for (const Value container : spec["initContainers"]) {
    if (container["restartPolicy"].text() == "Always") {
      sidecars.add(held_by(container, status["initContainerStatuses"], cannot_resize, fields));
    } else {
      Amounts step = written_requests(container["resources"], fields);
      step.add(sidecars);
      peak.raise_to(step);
    }
  }
  total.add(sidecars);
  total.raise_to(peak);

  for (const auto& [resource, limit] : fields.amounts(spec["resources"]["limits"]).list) {
    if (can_be_set_for_a_pod(resource) && !total.has(resource)) total[resource] = limit;
  }
  for (const auto& [resource, request] : fields.amounts(spec["resources"]["requests"]).list) {
    if (can_be_set_for_a_pod(resource)) total[resource] = request;
  }
  total.add(fields.amounts(spec["overhead"]));
  return total;
}

}  // namespace gpuward::k8s
