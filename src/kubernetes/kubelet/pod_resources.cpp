#include "kubernetes/kubelet/pod_resources.h"

#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "kubernetes/kubelet/grpc_call.h"

namespace gpuward::kubelet {
namespace {

constexpr std::size_t kMostPods = 4096;
constexpr std::size_t kMostContainers = 64;
constexpr std::size_t kMostAllocations = 1024;
constexpr std::size_t kLongestName = 253;  // as Kubernetes has it

// Field numbers, by message.
namespace response {
constexpr unsigned kPods = 1;
}
namespace pod {
constexpr unsigned kName = 1, kNamespace = 2, kContainers = 3;
}
namespace container {
constexpr unsigned kName = 1, kDevices = 2, kDynamicResources = 5;
}
namespace devices {
constexpr unsigned kIds = 2;
}
namespace dynamic_resource {
constexpr unsigned kClaimName = 2, kClaimNamespace = 3, kResources = 4;
}
namespace claim_resource {
constexpr unsigned kDriver = 2, kPool = 3, kDevice = 4;
}

// Visits each text or message in a field, and so needs the fields in no order. protozero throws at a broken message.
void for_each(std::string_view message, unsigned field, const auto& visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next(field, protozero::pbf_wire_type::length_delimited)) {
    const protozero::data_view value = reader.get_view();
    visit(std::string_view(value.data(), value.size()));
  }
}

// A name must be the same once it has been through a pipe and the database.
std::string name_in(std::string_view message, unsigned field) {
  std::string_view last;
  for_each(message, field, [&](std::string_view text) { last = text; });
  return printable(last.substr(0, kLongestName));
}

void read_container(std::string_view message, ListedPod& into) {
  if (into.containers.size() == kMostContainers) return;
  const std::string& name = into.containers.emplace_back(name_in(message, container::kName));
  const auto add = [&](Allocation allocation) {
    if (into.allocations.size() < kMostAllocations) into.allocations.push_back(std::move(allocation));
  };
  for_each(message, container::kDevices, [&](std::string_view of_one_resource) {
    for_each(of_one_resource, devices::kIds, [&](std::string_view text) {
      if (auto id = parse_device_id(text)) add({.container = name, .id = std::move(id)});
    });
  });
  for_each(message, container::kDynamicResources, [&](std::string_view of_one_claim) {
    DeviceGrant::Claim claim{.name = name_in(of_one_claim, dynamic_resource::kClaimName),
                             .name_space = name_in(of_one_claim, dynamic_resource::kClaimNamespace)};
    for_each(of_one_claim, dynamic_resource::kResources, [&](std::string_view resource) {
      claim.driver = name_in(resource, claim_resource::kDriver);
      claim.pool = name_in(resource, claim_resource::kPool);
      claim.device = name_in(resource, claim_resource::kDevice);
      if (claim.driver == kDraDriver) add({.container = name, .claim = claim});
    });
  });
}

}  // namespace

Result<std::vector<ListedPod>> parse_pod_resources(std::string_view message) {
  std::vector<ListedPod> pods;
  try {
    for_each(message, response::kPods, [&](std::string_view entry) {
      if (pods.size() > kMostPods) return;
      ListedPod listed{.name_space = name_in(entry, pod::kNamespace), .name = name_in(entry, pod::kName)};
      for_each(entry, pod::kContainers, [&](std::string_view each) { read_container(each, listed); });
      if (!listed.name.empty()) pods.push_back(std::move(listed));
    });
  } catch (const protozero::exception& error) {
    return fail("its answer is no list of pods: {}", error.what());
  }
  // Those left out would seem to have ended.
  if (pods.size() > kMostPods) return fail("it lists more than {} pods", kMostPods);
  return pods;
}

Result<std::vector<ListedPod>> list_pod_resources(const std::string& socket, Seconds timeout) {
  return call_grpc(socket, "/v1.PodResourcesLister/List", timeout)
      .and_then([](const std::string& message) { return parse_pod_resources(message); })
      .map_error([&](const Error& error) {
        return Error{fmt::format("cannot list the kubelet's pods at {}: {}", socket, error.message)};
      });
}

}  // namespace gpuward::kubelet
