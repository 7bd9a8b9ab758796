// PCIe, NVLink, and the GPU's place in an NVSwitch fabric.

#include <algorithm>

#include "driver/gpu_readers.h"

namespace gpuward::nvml {
namespace {

constexpr std::string_view kNvLink = "NVLink";
constexpr std::string_view kFabricState = "fabric state";

// One field for each of the first `links` links.
std::vector<Number> per_link(const GpuProbe& probe, unsigned id, unsigned links) {
  std::vector<FieldValue> wanted;
  for (unsigned link = 0; link < links; ++link) wanted.push_back({.id = id, .scope = link});
  return probe.fields(kNvLink, std::move(wanted));
}

// NVLink 5 has its own fields, and old drivers have only a call for each counter.
void read_link_counter(const GpuProbe& probe, unsigned links, Number NvLink::*counter,
                       std::initializer_list<unsigned> fields, std::initializer_list<unsigned> old_counters) {
  std::vector<NvLink>& all = probe.gpu().nvlinks;
  for (const unsigned id : fields) {
    const auto values = per_link(probe, id, links);
    for (NvLink& link : all) link.*counter = values[link.index];
    if (std::ranges::any_of(values, &Number::has_value)) return;
  }
  for (NvLink& link : all) {
    if (link.up != true) continue;
    for (const unsigned which : old_counters) {
      const Number value = probe.counter(kNvLink, kLinkErrors, static_cast<unsigned>(link.index), which);
      if (value) link.*counter = (link.*counter).value_or(0) + *value;
    }
  }
}

void read_link_peer(const GpuProbe& probe, NvLink& link) {
  const auto index = static_cast<unsigned>(link.index);
  if (const Number type = probe.number("NVLink peers", kLinkPeerType, index))
    link.peer_is_switch = type == kPeerIsSwitch;
  if (const auto peer = probe.get<PciInfo>("NVLink peers", kLinkPeer, index)) link.peer = address_of(*peer);
}

Flag health_flag(unsigned mask, unsigned shift) {
  const unsigned state = mask >> shift & 0x3;
  return state == 0 ? Flag() : Flag(state == 1);
}

void store_registration(Gpu& gpu, unsigned state, Status status) {
  if (state == kFabricNotStarted) gpu.fabric_state = FabricState::not_started;
  if (state == kFabricInProgress) gpu.fabric_state = FabricState::in_progress;
  if (state != kFabricCompleted || status == Status::not_supported) return;
  gpu.fabric_state = FabricState::completed;
  if (status != Status::success) gpu.fabric_error = describe(status);
}

void store_health(Gpu& gpu, const FabricV3& fabric) {
  const unsigned mask = fabric.health_mask;
  gpu.fabric_degraded = health_flag(mask, kHealthDegradedShift);
  gpu.fabric_route_unhealthy = health_flag(mask, kHealthRouteUnhealthyShift);
  gpu.fabric_recovering =
      std::max(health_flag(mask, kHealthRouteRecoveryShift), health_flag(mask, kHealthTimeoutRecoveryShift));
  if (const unsigned problem = mask >> kHealthMisconfiguredShift & 0xf; problem != 0) {
    gpu.fabric_misconfigured = problem > 1;
  }
  if (fabric.health_summary != 0) gpu.fabric_unhealthy = fabric.health_summary == kFabricUnhealthy;
  if (fabric.health_summary == kFabricLimited) gpu.fabric_degraded = true;
}

}  // namespace

void read_pcie(const GpuProbe& probe) {
  Gpu& gpu = probe.gpu();
  gpu.pcie_generation = probe.number("PCIe link", kPcieGeneration);
  gpu.pcie_max_generation = probe.number("PCIe link", kPcieMaxGeneration);
  gpu.pcie_width = probe.number("PCIe link", kPcieWidth);
  gpu.pcie_max_width = probe.number("PCIe link", kPcieMaxWidth);
  gpu.pcie_replays = probe.number("PCIe link", kPcieReplays);
}

void read_nvlinks(const GpuProbe& probe) {
  constexpr std::int64_t kLinksBeforeCounting = 18;
  constexpr std::int64_t kMostLinks = 64;
  Gpu& gpu = probe.gpu();
  // Whatever the count includes, a link that is down can sit anywhere among the others, so all the usual ones are
  // asked.
  const std::int64_t counted_links = probe.field(kNvLink, field::kLinkCount).value_or(0);
  const auto links = static_cast<unsigned>(std::clamp(counted_links, kLinksBeforeCounting, kMostLinks));

  // The field tells a sleeping link from a dead one; the older call does not.
  const auto states = per_link(probe, field::kLinkState, links);
  bool every_link_answered = true;
  for (unsigned index = 0; index < links; ++index) {
    unsigned state = static_cast<unsigned>(states[index].value_or(0));
    const Status status = states[index] ? Status::success : probe.ask(kNvLink, kLinkState, index, &state);
    if (status != Status::success) {
      every_link_answered = every_link_answered && means_absent(status);
      continue;
    }
    NvLink& link = gpu.nvlink(index);
    link.up = state != kLinkInactive;
  }
  if (gpu.nvlinks.empty()) return;
  gpu.nvlink_states_known = every_link_answered;

  read_link_counter(probe, links, &NvLink::replays, {field::kLinkReplays}, {kLinkReplays});
  read_link_counter(probe, links, &NvLink::recoveries, {field::kLinkRecoveries, field::kLink5Recoveries},
                    {kLinkRecoveries});
  read_link_counter(probe, links, &NvLink::crc_errors, {field::kLinkCrc, field::kLink5ReceiveErrors},
                    {kLinkFlitCrc, kLinkDataCrc});
}

void read_nvlink_peers(const GpuProbe& probe) {
  for (NvLink& link : probe.gpu().nvlinks) {
    if (link.up == true) read_link_peer(probe, link);
  }
}

void read_fabric(const GpuProbe& probe) {
  FabricV3 fabric;
  Status status = probe.ask(kFabricState, kFabric, &fabric);
  if (means_absent(status)) {
    fabric = FabricV3{.version = kFabricV2};
    status = probe.ask(kFabricState, kFabric, &fabric);
  }
  if (status == Status::success) {
    store_registration(probe.gpu(), fabric.state, fabric.status);
    if (probe.gpu().fabric_state == FabricState::completed) store_health(probe.gpu(), fabric);
  } else if (const auto old = probe.get<FabricV1>(kFabricState, kOldFabric)) {
    store_registration(probe.gpu(), old->state, old->status);
  }
}

}  // namespace gpuward::nvml
