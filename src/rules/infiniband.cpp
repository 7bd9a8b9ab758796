// InfiniBand ports. Many servers have ports that were never cabled, so a port that is down is a fault only if it has
// been up or the configuration counts on it.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "rules/rules.h"

namespace gpuward {
namespace {

bool is_active(const InfinibandPort& port) {
  return port.state == "ACTIVE";
}

Evidence evidence_for(const InfinibandPort& port) {
  return {"/sys/class/infiniband/" + replace_all(port.name, "/", "/ports/"),
          fmt::format("state {}, physical state {}, {} Gb/s", port.state.value_or("unknown"),
                      port.physical_state.value_or("unknown"), port.rate_gbps.value_or(0))};
}

Text complaint_about(const InfinibandPort& port, const std::vector<InfinibandPort>& all) {
  if (port.state == "INIT") return "has a link but no subnet manager";
  if (!is_active(port))
    return port.times_downed > 0 && port.physical_state != "Disabled" ? Text("was up and is now down") : std::nullopt;
  const auto is_alike = [&](const InfinibandPort& other) {
    return is_active(other) && port.board && other.board == port.board;
  };
  const auto is_faster = [&](const InfinibandPort& other) {
    return is_alike(other) && port.rate_gbps && other.rate_gbps > port.rate_gbps;
  };
  // Storage and compute fabrics may use one model of adapter at two rates, so only the odd one out is named.
  const auto faster = std::ranges::count_if(all, is_faster);
  if (faster < 2 || faster + 1 != std::ranges::count_if(all, is_alike)) return std::nullopt;
  return fmt::format("runs at {} Gb/s, slower than the other ports of its model", port.rate_gbps.value_or(0));
}

}  // namespace

void judge_infiniband(const NodeView& view, Findings& findings) {
  if (!view.node.infiniband) return;
  std::vector<InfinibandPort> ports = *view.node.infiniband;
  std::erase_if(ports, [](const InfinibandPort& port) { return port.link_layer == "Ethernet"; });

  const std::int64_t active = std::ranges::count_if(ports, is_active);
  const bool too_few = active < view.policy.infiniband_ports;
  if (too_few) {
    const bool early = view.is_just_booted();
    Finding& finding = findings.emplace_back(
        about_node({"infiniband-port", early ? Severity::warning : Severity::critical,
                    early ? Action::watch : Action::service_hardware},
                   fmt::format("The node has {} active, and should have {}", counted(active, "InfiniBand port"),
                               *view.policy.infiniband_ports),
                   {{"configuration", fmt::format("infiniband_ports = {}", *view.policy.infiniband_ports)}}));
    for (const InfinibandPort& port : ports) {
      if (!is_active(port)) finding.evidence.push_back(evidence_for(port));
    }
  }
  for (const InfinibandPort& port : ports) {
    // With a count configured, it alone decides whether a port may be down.
    const Text complaint =
        view.policy.infiniband_ports && !is_active(port) ? std::nullopt : complaint_about(port, ports);
    if (!complaint || (port.state == "INIT" && view.is_just_booted())) continue;
    findings.push_back(about_node({"infiniband-port", Severity::warning, Action::watch},
                                  fmt::format("InfiniBand port {} {}", port.name, *complaint), {evidence_for(port)}));
    findings.back().subject = port.name;
  }
}

}  // namespace gpuward
