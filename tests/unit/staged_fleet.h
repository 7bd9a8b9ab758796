#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "fleet/hub_findings.h"

namespace gpuward::fleet {

// A LiveFleet with a clock, whose incidents are kept as a hub's database would keep them.
class StagedFleet {
 public:
  // Nodes n1, n2 and so on, each with eight GPUs, and just heard.
  explicit StagedFleet(int nodes) {
    for (int number = 1; number <= nodes; ++number) {
      NodeProfile profile{.driver = "550.54.15"};
      for (int gpu = 0; gpu < 8; ++gpu) {
        profile.gpus.push_back({.index = gpu,
                                .uuid = uuid(number, gpu),
                                .name = "NVIDIA H100",
                                .vbios = "96.00.74",
                                .nvlinks_up = 18,
                                .verdict = Verdict::healthy});
      }
      live.apply(
          {.members = {{.name = name(number), .joined_at = 1, .profile = std::make_shared<NodeProfile>(profile)}}});
      hear(number);
    }
  }

  static std::string name(int node) { return fmt::format("n{}", node); }
  static std::string uuid(int node, int gpu) { return fmt::format("GPU-{}-{}", node, gpu); }

  void change(int node, const auto& edit, Standing standing = Standing::joined) {
    Member member = live.node(name(node))->member;
    NodeProfile profile = *member.profile;
    edit(profile);
    member.profile = std::make_shared<NodeProfile>(std::move(profile));
    member.standing = standing;
    live.apply({.members = {member}});
  }

  void hear(int node, std::vector<GpuPulse> gpus = std::vector<GpuPulse>(8)) {
    live.hear(name(node), 0, {.gpus = std::move(gpus)}, now);
  }

  std::int64_t open(int node, Finding finding) {
    live.apply(
        {.incidents = {{.id = ++last_id_, .node = name(node), .finding = std::move(finding), .opened_at = time()}}});
    return last_id_;
  }

  void clear(std::int64_t id) {
    live.apply(
        {.incidents = {{.id = id, .node = live.incidents().at(id).node, .cleared_at = time(), .is_settled = true}}});
  }

  void reconcile(std::string_view family, const std::vector<FleetFinding>& findings) {
    OpenIncidents gone = open_incidents_in(live, family);
    Changes changes;
    for (const FleetFinding& found : findings) {
      const auto known = gone.extract(found.key);
      const std::int64_t id = known ? known.mapped()->id : ++last_id_;
      changes.incidents.push_back({.id = id,
                                   .node = found.node,
                                   .nodes = found.nodes,
                                   .is_found_by_hub = true,
                                   .finding = found.finding,
                                   .opened_at = known ? known.mapped()->opened_at : time(),
                                   .part_of = known ? known.mapped()->part_of : Number(),
                                   .key = found.key});
      for (const std::int64_t part : found.parts)
        changes.incidents.emplace_back(live.incidents().at(part)).part_of = id;
    }
    for (const auto& [key, incident] : gone)
      changes.incidents.push_back(
          {.id = incident->id, .node = incident->node, .cleared_at = time(), .is_settled = true});
    live.apply(std::move(changes));
  }

  [[nodiscard]] std::vector<FleetFinding> stored(std::string_view family) const {
    std::vector<FleetFinding> findings;
    for (const auto& [key, incident] : open_incidents_in(live, family)) findings.push_back(as_found(*incident));
    return findings;
  }

  LiveFleet live{Seconds(60)};
  double now = 1'800'000'000;

 private:
  [[nodiscard]] std::int64_t time() const { return static_cast<std::int64_t>(now); }

  std::int64_t last_id_ = 0;
};

}  // namespace gpuward::fleet
