#pragma once

#include <string>
#include <vector>

#include "model/fleet_api.h"
#include "views/style.h"

// `gpuward fleet`.

namespace gpuward::fleet {

struct FleetState {
  Overview overview;
  std::vector<NodeRow> unwell;  // the worst first, and perhaps not all

  // That of the worst node. A fleet with no nodes, or whose hub is behind, is not known to be healthy.
  [[nodiscard]] Verdict verdict() const {
    const VerdictCounts& nodes = overview.nodes;
    if (nodes.drain > 0) return Verdict::drain;
    if (nodes.warn > 0) return Verdict::warn;
    return nodes.unknown > 0 || nodes.healthy == 0 || overview.problem ? Verdict::unknown : Verdict::healthy;
  }
};

std::string render_overview_text(const FleetState& state, const Style& style);
std::string render_overview_json(const FleetState& state);

std::string render_node_text(const NodeDetail& node, bool is_simulated, const Style& style);
std::string render_node_json(const NodeDetail& node, bool is_simulated);

}  // namespace gpuward::fleet
