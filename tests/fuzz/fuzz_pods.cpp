// Any bytes, as the kubelet's answer, a device's id, a pod and a ResourceSlice, and from there into the metrics.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "formats/json_access.h"
#include "kubernetes/kubelet/pod_tally.h"
#include "views/pod_series.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpuward;  // NOLINT(google-build-using-namespace)
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::vector<Gpu> gpus{{.index = 0, .uuid = "GPU-a"},
                              {.index = 1, .uuid = "GPU-b", .mig_devices = {{.uuid = "MIG-c", .gpu_instance = 3}}}};
  if (const auto id = kubelet::parse_device_id(text)) devices_with(*id, gpus);

  const json_access::Json json = json_access::parse(text);
  kubelet::PodEvidence evidence{.api_pods = std::vector{kubelet::read_api_pod(json)},
                                .slice_devices = kubelet::read_slice(json)};
  if (auto pods = kubelet::parse_pod_resources(text)) evidence.listed = std::move(*pods);
  std::vector<Holding> holdings;
  for (const Sighting& sighting : tally_pods(evidence, gpus, {}).news.sightings) {
    for (const Device& device : sighting.devices.value_or(std::vector<Device>{}))
      holdings.push_back({sighting.workload, device});
  }
  for (const auto& [device, series] : pods_by_device(holdings, true)) {
    for (const PodSeries& each : series) {
      if (std::ranges::any_of(each.labels.text(), [](char c) { return c == '\n' || c == '\x1b'; })) std::abort();
    }
  }
  return 0;
}
