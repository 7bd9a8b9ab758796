#include "tenancy/inventory.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::lab {
namespace {

bool is_named(std::string_view name, const Text& number, const std::string& uuid) {
  constexpr std::size_t kShortestPrefix = 8;
  return name == number || (name.size() >= kShortestPrefix && to_lower(uuid).starts_with(to_lower(name)));
}

Text number_of(const Gpu& gpu, const MigDevice* mig) {
  if (!gpu.index || (mig != nullptr && !mig->index)) return std::nullopt;
  return mig != nullptr ? fmt::format("{}:{}", *gpu.index, *mig->index) : std::to_string(*gpu.index);
}

}  // namespace

std::vector<Share> shares_named(std::string_view name, const std::vector<Gpu>& gpus) {
  std::vector<Share> named;
  for (const Gpu& gpu : gpus) {
    if (!gpu.uuid) continue;
    if (name == "all" || is_named(name, number_of(gpu, nullptr), *gpu.uuid)) named.push_back({*gpu.uuid, *gpu.uuid});
    for (const MigDevice& mig : gpu.mig_devices) {
      if (mig.uuid && is_named(name, number_of(gpu, &mig), *mig.uuid)) named.push_back({*mig.uuid, *gpu.uuid});
    }
  }
  if (name != "all" && named.size() > 1) named.clear();
  return named;
}

std::vector<Share> shares_reached(const std::vector<std::string>& names, const std::vector<std::int64_t>& minors,
                                  const std::vector<Gpu>& gpus) {
  std::vector<Share> shares;
  for (const std::string& name : names) {
    const std::vector<Share> named = shares_named(name, gpus);
    append(shares, named.empty() ? std::vector{Share{name, name}} : named);
  }
  for (const std::int64_t minor : minors) {
    const auto gpu = std::ranges::find(gpus, minor, &Gpu::minor);
    const std::string name = gpu != gpus.end() && gpu->uuid ? *gpu->uuid : fmt::format("/dev/nvidia{}", minor);
    shares.push_back({name, name});
  }
  return shares;
}

const Gpu* gpu_of(const Share& share, const std::vector<Gpu>& gpus) {
  const auto found = std::ranges::find(gpus, share.gpu, &Gpu::uuid);
  return found == gpus.end() ? nullptr : &*found;
}

const MigDevice* mig_device_of(const Share& share, const std::vector<Gpu>& gpus) {
  const Gpu* gpu = gpu_of(share, gpus);
  if (gpu == nullptr) return nullptr;
  const auto found = std::ranges::find(gpu->mig_devices, share.uuid, &MigDevice::uuid);
  return found == gpu->mig_devices.end() ? nullptr : &*found;
}

Text number_of(const Share& share, const std::vector<Gpu>& gpus) {
  const Gpu* gpu = gpu_of(share, gpus);
  const MigDevice* mig = mig_device_of(share, gpus);
  if (gpu == nullptr || (share.uuid != share.gpu && mig == nullptr)) return std::nullopt;
  return number_of(*gpu, mig);
}

std::string label_of(const Share& share, const std::vector<Gpu>& gpus) {
  const Text number = number_of(share, gpus);
  return number ? (share.uuid == share.gpu ? "GPU " : "MIG device ") + *number : share.uuid;
}

std::vector<const GpuProcess*> processes_on(const Share& share, const std::vector<Gpu>& gpus) {
  const Gpu* gpu = gpu_of(share, gpus);
  const MigDevice* mig = mig_device_of(share, gpus);
  std::vector<const GpuProcess*> processes;
  if (gpu == nullptr) return processes;
  for (const GpuProcess& process : gpu->processes) {
    if (share.uuid == share.gpu || (mig != nullptr && process.gpu_instance == mig->gpu_instance))
      processes.push_back(&process);
  }
  return processes;
}

bool covers(const std::vector<Share>& shares, const Share& share) {
  return std::ranges::any_of(shares, [&](const Share& each) { return each.covers(share); });
}

bool overlaps(const std::vector<Share>& shares, const Share& share) {
  return std::ranges::any_of(shares, [&](const Share& each) { return each.overlaps(share); });
}

const Group* owner_of(const Share& share, const Lab& lab) {
  const auto found =
      std::ranges::find_if(lab.groups, [&](const Group& group) { return overlaps(group.shares, share); });
  return found == lab.groups.end() ? nullptr : &*found;
}

}  // namespace gpuward::lab
