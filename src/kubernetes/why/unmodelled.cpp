#include <fmt/core.h>

#include "base/phrases.h"
#include "kubernetes/why/explain.h"

namespace gpuward::k8s {

std::vector<Unchecked> unmodelled_parts(const Pod& pod) {
  const auto listed = [](const std::vector<std::string_view>& names) { return some_of({names.begin(), names.end()}); };
  std::vector<Unchecked> parts;
  if (pod.scheduler != "default-scheduler") {
    parts.push_back(
        {"scheduler", fmt::format("the pod is for {}, whose queues, quotas, gangs and GPU fractions are not "
                                  "modelled; the nodes were judged by the default scheduler's rules",
                                  pod.scheduler)});
  }
  if (!pod.volume_claims.empty()) {
    parts.push_back({"volumes", fmt::format("the binding, zone and attachment limits of {} are not modelled",
                                            listed(pod.volume_claims))});
  }
  if (!pod.resource_claims.empty()) {
    parts.push_back(
        {"resource claims", fmt::format("the devices that {} would get by dynamic resource allocation are not modelled",
                                        listed(pod.resource_claims))});
  }
  return parts;
}

}  // namespace gpuward::k8s
