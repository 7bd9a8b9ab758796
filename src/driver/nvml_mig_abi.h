#pragma once

#include "driver/nvml_abi.h"

// The part of NVML that cuts a GPU into instances. tests/abi/nvml_abi_test.cpp holds it against NVIDIA's header too.

namespace gpuward::nvml {

struct OpaqueGpuInstance;
using GpuInstance = OpaqueGpuInstance*;
struct OpaqueComputeInstance;
using ComputeInstance = OpaqueComputeInstance*;

struct Placement {
  unsigned start;
  unsigned size;
};

struct InstanceProfileV1 {
  unsigned id;
  unsigned has_peer_access;
  unsigned slices;
  unsigned most;
  unsigned multiprocessors;
  std::array<unsigned, 5> engines;
  std::uint64_t memory_mib;
};

struct InstanceProfileV2 {
  unsigned version = struct_version<InstanceProfileV2>(2);
  unsigned id = 0;
  unsigned has_peer_access = 0;
  unsigned slices = 0;
  unsigned most = 0;
  unsigned multiprocessors = 0;
  std::array<unsigned, 5> engines{};
  std::uint64_t memory_mib = 0;
  std::array<char, 96> name{};  // "MIG 1g.10gb"
};

struct InstanceInfo {
  Device device;
  unsigned id;
  unsigned profile_id;
  Placement placement;
};

struct PartProfile {
  unsigned id;
  unsigned slices;
  unsigned most;
  unsigned multiprocessors;
  std::array<unsigned, 5> engines;
};

struct PartInfo {
  Device device;
  GpuInstance instance;
  unsigned id;
  unsigned profile_id;
  Placement placement;
};

// Profiles are asked for by kind, and then named by the id in the answer. These kinds have a suffix in their names.
namespace profile_kind {
constexpr unsigned kOneWithMedia = 0x7;
constexpr unsigned kTwoWithMedia = 0x8;
constexpr unsigned kOneWithGraphics = 0xA;
constexpr unsigned kTwoWithGraphics = 0xB;
constexpr unsigned kFourWithGraphics = 0xC;
constexpr unsigned kOneWithoutMedia = 0xD;
constexpr unsigned kTwoWithoutMedia = 0xE;
constexpr unsigned kOneWithAllMedia = 0xF;
constexpr unsigned kTwoWithAllMedia = 0x10;
constexpr unsigned kKnown = 0x11;
}  // namespace profile_kind

constexpr unsigned kSharedEngines = 0;
constexpr unsigned kMigOff = 0;
constexpr unsigned kMigOn = 1;

constexpr Query<unsigned, Status*> kSetMigMode{"nvmlDeviceSetMigMode"};
constexpr Query<unsigned, InstanceProfileV1*> kOldInstanceProfile{"nvmlDeviceGetGpuInstanceProfileInfo"};
constexpr Query<unsigned, InstanceProfileV2*> kInstanceProfile{"nvmlDeviceGetGpuInstanceProfileInfoV"};
constexpr Query<unsigned, Placement*, unsigned*> kPlacements{"nvmlDeviceGetGpuInstancePossiblePlacements_v2"};
constexpr Query<unsigned, GpuInstance*, unsigned*> kInstances{"nvmlDeviceGetGpuInstances"};
constexpr Query<unsigned, GpuInstance*> kInstanceById{"nvmlDeviceGetGpuInstanceById"};
constexpr Query<unsigned, const Placement*, GpuInstance*> kCreateInstance{"nvmlDeviceCreateGpuInstanceWithPlacement"};

constexpr Function<GpuInstance, InstanceInfo*> kInstanceInfo{"nvmlGpuInstanceGetInfo"};
constexpr Function<GpuInstance> kDestroyInstance{"nvmlGpuInstanceDestroy"};
constexpr Function<GpuInstance, unsigned, unsigned, PartProfile*> kPartProfile{
    "nvmlGpuInstanceGetComputeInstanceProfileInfo"};
constexpr Function<GpuInstance, unsigned, ComputeInstance*, unsigned*> kParts{"nvmlGpuInstanceGetComputeInstances"};
constexpr Function<GpuInstance, unsigned, ComputeInstance*> kPartById{"nvmlGpuInstanceGetComputeInstanceById"};
constexpr Function<GpuInstance, unsigned, ComputeInstance*> kCreatePart{"nvmlGpuInstanceCreateComputeInstance"};

constexpr Function<ComputeInstance, PartInfo*> kPartInfo{"nvmlComputeInstanceGetInfo_v2"};
constexpr Function<ComputeInstance> kDestroyPart{"nvmlComputeInstanceDestroy"};

}  // namespace gpuward::nvml
