// PCIe, NVLink and the fabric.

#include <fmt/core.h>

#include <algorithm>

#include "nvml/entry.h"

namespace stand_in {

std::optional<unsigned> link_state(unsigned gpu, unsigned link) {
  if (link >= number(gpu, "nvlinks", 18)) return std::nullopt;
  return static_cast<unsigned>(number(gpu, fmt::format("links/{}/state", link), 1));
}

namespace {

Status answer_for_link(const char* call, Device device, unsigned link, auto body) {
  return answer(call, device, [&](unsigned gpu) { return link_state(gpu, link) ? body(gpu) : Status::not_supported; });
}

void give_registration(unsigned gpu, auto* fabric) {
  give(gpu, "fabric_state", kFabricCompleted, &fabric->state);
  fabric->status = static_cast<Status>(number(gpu, "fabric_status"));
}

}  // namespace

extern "C" {

Status nvmlDeviceGetCurrPcieLinkGeneration(Device device, unsigned* generation) {
  return reading(__func__, device, "pcie_generation", 5, generation);
}

Status nvmlDeviceGetMaxPcieLinkGeneration(Device device, unsigned* generation) {
  return reading(__func__, device, "pcie_max_generation", 5, generation);
}

Status nvmlDeviceGetCurrPcieLinkWidth(Device device, unsigned* width) {
  return reading(__func__, device, "pcie_width", 16, width);
}

Status nvmlDeviceGetMaxPcieLinkWidth(Device device, unsigned* width) {
  return reading(__func__, device, "pcie_max_width", 16, width);
}

Status nvmlDeviceGetPcieReplayCounter(Device device, unsigned* count) {
  return reading(__func__, device, "pcie_replays", 0, count);
}

Status nvmlDeviceGetNvLinkState(Device device, unsigned link, unsigned* active) {
  return answer_for_link(__func__, device, link, [&](unsigned gpu) {
    *active = link_state(gpu, link) == 1U ? 1 : 0;
    return Status::success;
  });
}

Status nvmlDeviceGetNvLinkRemotePciInfo_v2(Device device, unsigned link, PciInfo* info) {
  return answer_for_link(__func__, device, link, [&](unsigned gpu) {
    fill_pci_info(0x05 + link % static_cast<unsigned>(number(gpu, "peers", 4)), info);
    return Status::success;
  });
}

Status nvmlDeviceGetNvLinkRemoteDeviceType(Device device, unsigned link, unsigned* type) {
  return answer_for_link(__func__, device, link,
                         [&](unsigned gpu) { return give(gpu, "peer_type", kPeerIsSwitch, type); });
}

Status nvmlDeviceGetNvLinkErrorCounter(Device device, unsigned link, unsigned which, std::uint64_t* count) {
  constexpr std::array kKeys{"replays", "recoveries", "crc_errors", "data_crc_errors"};
  return answer_for_link(__func__, device, link, [&](unsigned gpu) {
    return which < kKeys.size() ? give(gpu, fmt::format("links/{}/{}", link, kKeys.at(which)), 0, count)
                                : Status::invalid_argument;
  });
}

Status nvmlDeviceGetGpuFabricInfoV(Device device, FabricV3* fabric) {
  return answer(__func__, device, [&](unsigned gpu) {
    const bool has_summary = fabric->version == FabricV3{}.version && driver_version() >= "580";
    if (!has_summary && fabric->version != kFabricV2) return Status::struct_version_mismatch;
    give_registration(gpu, fabric);
    give(gpu, "fabric_health_mask", 0x1aa, &fabric->health_mask);
    if (has_summary) give(gpu, "fabric_health_summary", 1, &fabric->health_summary);
    return Status::success;
  });
}

Status nvmlDeviceGetGpuFabricInfo(Device device, FabricV1* fabric) {
  return answer(__func__, device, [&](unsigned gpu) { give_registration(gpu, fabric); });
}

}  // extern "C"
}  // namespace stand_in
