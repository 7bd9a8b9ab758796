#include "rules/mig_links.h"

#include <algorithm>

namespace gpuward {
namespace {

bool has_switches(const Snapshot& node) {
  if (node.bus && !std::ranges::all_of(*node.bus, &BusDevice::is_gpu)) return true;
  return std::ranges::any_of(node.gpus, [](const Gpu& gpu) {
    return gpu.fabric_state ||
           std::ranges::any_of(gpu.nvlinks, [](const NvLink& link) { return link.peer_is_switch == true; });
  });
}

// 0 if no link that is up names its peer.
std::int64_t most_links_to_one_peer(const Gpu& gpu) {
  std::int64_t most = 0;
  for (const NvLink& link : gpu.nvlinks) {
    const auto leads_there = [&](const NvLink& other) { return other.up == true && other.peer == link.peer; };
    if (link.peer) most = std::max<std::int64_t>(most, std::ranges::count_if(gpu.nvlinks, leads_there));
  }
  return most;
}

}  // namespace

bool lacks_links_for_mig(const Gpu& gpu, const Snapshot& node, const LinksDue& due) {
  if (gpu.mig_enabled == true) return true;
  if (has_switches(node)) return false;
  std::int64_t peers_in_mig = 0;
  std::int64_t turned_off = 0;
  std::int64_t per_peer = 0;
  for (const Gpu& other : node.gpus) {
    if (other.name != gpu.name) continue;
    per_peer = std::max(per_peer, most_links_to_one_peer(other));
    if (other.mig_enabled != true || due(other) == 0) continue;
    ++peers_in_mig;
    turned_off += due(other);
  }
  // A peer in MIG mode takes all the links to it, and no others.
  const auto put_down_to_mig = [&](const Gpu& one) -> std::int64_t {
    if (one.name != gpu.name || one.mig_enabled == true || one.trouble) return 0;
    const std::int64_t lacking = std::max<std::int64_t>(due(one) - one.nvlinks_up().value_or(0), 0);
    return per_peer == 0 || (lacking % per_peer == 0 && lacking / per_peer <= peers_in_mig) ? lacking : 0;
  };
  std::int64_t far_ends = 0;
  for (const Gpu& other : node.gpus) far_ends += put_down_to_mig(other);
  return put_down_to_mig(gpu) > 0 && far_ends <= turned_off;
}

}  // namespace gpuward
