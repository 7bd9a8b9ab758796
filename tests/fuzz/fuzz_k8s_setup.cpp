// Any bytes as a cluster and as measured use, through lint, the plans and their views.

#include <cstdint>
#include <cstdlib>

#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/lint/lint.h"
#include "kubernetes/plan/plans.h"
#include "views/k8s_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace setup = gpuward::k8s::setup;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto uses = setup::parse_measured_use(text).value_or(std::vector<setup::MeasuredUse>{});
  setup::Site site;
  static_cast<void>(read_objects(
      text, site.cluster, [&](std::string_view kind, const nlohmann::json& object) { site.absorb(kind, object); }));

  std::string output = render_cluster_lint_text(lint(site, {.must_survive_node_loss = true}), {});
  for (const auto& plan :
       {plan_priority(site, {.class_name = "a"}), plan_time_slicing(site, {.uses = uses, .replicas = 3}),
        plan_mig(site, {.uses = uses}), plan_pool(site, {.key = "dedicated", .name = "a"})}) {
    if (plan) output += render_script(*plan) + render_manifests(*plan) + render_json(*plan);
  }
  if (output.find('\x1b') != std::string::npos) std::abort();
  return 0;
}
