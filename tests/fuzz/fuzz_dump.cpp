// Any bytes as kubectl's output, through the readers, `why pod` and its views.

#include <cstdint>
#include <cstdlib>

#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/why/explain.h"
#include "views/pod_wait_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace k8s = gpuward::k8s;
  k8s::Cluster cluster;
  const auto ignore = [](std::string_view /*kind*/, const nlohmann::json& /*object*/) {};
  static_cast<void>(k8s::read_objects({reinterpret_cast<const char*>(data), size}, cluster, ignore));
  if (cluster.pods.empty() || cluster.nodes.empty()) return 0;
  for (const k8s::Pod* pod : {&cluster.pods.front(), &cluster.pods.back()}) {
    const gpuward::PodAnswer answer = explain_pod(cluster, *pod);
    const std::string output = render_text(answer, {}) + render_json(answer);
    if (answer.main.summary.empty() || output.find('\x1b') != std::string::npos) std::abort();
  }
  return 0;
}
