#pragma once

#include <array>
#include <cstdint>

// The part of NVML's binary interface that gpuward uses. tests/abi/nvml_abi_test.cpp holds every size, offset,
// constant and signature here against NVIDIA's own header.

namespace gpuward::nvml {

struct OpaqueDevice;
using Device = OpaqueDevice*;

enum class Status : int {
  success = 0,
  uninitialized = 1,
  invalid_argument = 2,
  not_supported = 3,
  no_permission = 4,
  not_found = 6,
  insufficient_size = 7,
  insufficient_power = 8,
  driver_not_loaded = 9,
  timeout = 10,
  irq_issue = 11,
  library_not_found = 12,
  function_not_found = 13,
  corrupted_inforom = 14,
  gpu_is_lost = 15,
  reset_required = 16,
  operating_system = 17,
  version_mismatch = 18,
  in_use = 19,
  no_data = 21,
  vgpu_ecc_not_supported = 22,
  insufficient_resources = 23,
  struct_version_mismatch = 25,
  deprecated = 26,
  not_ready = 27,
  gpu_not_found = 28,
  unknown = 999,
};

template <class Struct>
constexpr unsigned struct_version(unsigned number) {
  return static_cast<unsigned>(sizeof(Struct)) | number << 24;
}

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};

struct MemoryV1 {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;
};

struct MemoryV2 {
  unsigned version = struct_version<MemoryV2>(2);
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct Temperature {
  unsigned version = struct_version<Temperature>(1);
  unsigned sensor = 0;
  int celsius = 0;
};

struct TemperatureMargin {
  unsigned version = struct_version<TemperatureMargin>(1);
  int celsius = 0;
};

struct SramStatus {
  unsigned version = struct_version<SramStatus>(1);
  std::array<std::uint64_t, 11> counters{};
  unsigned threshold_exceeded = 0;
};

struct RemapHistogram {  // banks, by the spare rows that they have left
  unsigned max;
  unsigned high;
  unsigned partial;
  unsigned low;
  unsigned none;
};

struct RepairStatus {
  unsigned version = struct_version<RepairStatus>(1);
  unsigned channel_pending = 0;
  unsigned tpc_pending = 0;
};

struct UnrepairableMemory {
  unsigned present;
};

struct FabricV1 {
  std::array<unsigned char, 16> cluster;
  Status status;
  unsigned clique;
  unsigned char state;
};

// Version 2 is the same without the summary.
struct FabricV3 {
  unsigned version = struct_version<FabricV3>(3);
  std::array<unsigned char, 16> cluster{};
  Status status = Status::success;
  unsigned clique = 0;
  unsigned char state = 0;
  unsigned health_mask = 0;
  unsigned char health_summary = 0;
};
constexpr unsigned kFabricV2 = 36U | 2U << 24;

struct Process {
  unsigned pid;
  std::uint64_t memory_bytes;  // all ones when unknown
  unsigned gpu_instance;       // all ones without MIG
  unsigned compute_instance;
};

struct ProcessUse {
  unsigned pid;
  std::uint64_t sampled_at_us;
  unsigned gpu_percent;
  unsigned memory_percent;
  unsigned encoder_percent;
  unsigned decoder_percent;
};

enum class ValueType : int { real, u32, ulong, u64, i64, i32, u16 };

struct FieldValue {
  unsigned id = 0;
  unsigned scope = 0;  // the link, for NVLink fields
  std::int64_t timestamp = 0;
  std::int64_t latency = 0;
  ValueType type = ValueType::u32;
  Status status = Status::not_supported;
  alignas(8) std::array<unsigned char, 8> value{};
};

struct GridLicences {
  struct Feature {
    unsigned code;
    unsigned state;
    std::array<char, 256> names;
    unsigned enabled;
    std::array<unsigned, 4> expiry;
  };
  int supported;
  unsigned count;
  std::array<Feature, 3> features;
};

struct OpaqueEventSet;
using EventSet = OpaqueEventSet*;

struct EventData {
  Device device;
  std::uint64_t type;
  std::uint64_t data;  // the code, for an Xid
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct OpaqueGpmSample;
using GpmSample = OpaqueGpmSample*;

struct GpmSupport {
  unsigned version = 1;
  unsigned supported = 0;
};

struct GpmMetrics {
  struct Metric {
    unsigned id;
    Status status;
    double value;
    std::array<char*, 3> description;
  };
  unsigned version = 1;
  unsigned count = 0;
  GpmSample earlier = nullptr;
  GpmSample later = nullptr;
  std::array<Metric, 333> metrics{};  // fewer in older drivers; none looks past `count`
};

constexpr std::uint64_t kEventDoubleBitEcc = 0x2;
constexpr std::uint64_t kEventXid = 0x8;
constexpr std::uint64_t kEventMigChange = 0x100;
constexpr std::uint64_t kEventUnavailable = 0x4000;
constexpr std::uint64_t kEventRecoveryAction = 0x8000;
constexpr unsigned kInforomOem = 0;
constexpr unsigned kInforomEcc = 1;
constexpr unsigned kInforomPower = 2;
constexpr unsigned kAllLinks = ~0U;
constexpr unsigned kInitWithoutAttaching = 2;
constexpr unsigned kSmClock = 1;
constexpr unsigned kMemoryClock = 2;
constexpr unsigned kSlowdownThreshold = 1;
constexpr unsigned kMemoryMaxThreshold = 2;
constexpr unsigned kCorrected = 0;
constexpr unsigned kUncorrected = 1;
constexpr unsigned kVolatile = 0;
constexpr unsigned kAggregate = 1;
constexpr unsigned kLinkReplays = 0;
constexpr unsigned kLinkRecoveries = 1;
constexpr unsigned kLinkFlitCrc = 2;
constexpr unsigned kLinkDataCrc = 3;
constexpr unsigned kLinkInactive = 0;
constexpr unsigned kPeerIsSwitch = 2;
constexpr unsigned kFabricNotStarted = 1;
constexpr unsigned kFabricInProgress = 2;
constexpr unsigned kFabricCompleted = 3;
constexpr unsigned kFabricUnhealthy = 2;
constexpr unsigned kFabricLimited = 3;
constexpr unsigned kHealthDegradedShift = 0;  // two bits each: 0 not supported, 1 true, 2 false
constexpr unsigned kHealthRouteRecoveryShift = 2;
constexpr unsigned kHealthRouteUnhealthyShift = 4;
constexpr unsigned kHealthTimeoutRecoveryShift = 6;
constexpr unsigned kHealthMisconfiguredShift = 8;  // four bits: 0 not supported, 1 none, more a fault

namespace field {
constexpr unsigned kRetiredCorrected = 29;
constexpr unsigned kRetiredUncorrected = 30;
constexpr unsigned kLinkFlitCrcTotal = 38;
constexpr unsigned kLinkDataCrcTotal = 45;
constexpr unsigned kFirstViolationTime = 74;  // of six
constexpr unsigned kMemoryTemperature = 82;
constexpr unsigned kLinkCount = 91;
constexpr unsigned kLinkKibSent = 138;
constexpr unsigned kLinkKibReceived = 139;
constexpr unsigned kLinkReplays = 161;
constexpr unsigned kLinkRecoveries = 162;
constexpr unsigned kLinkCrc = 163;
constexpr unsigned kLinkState = 165;
constexpr unsigned kLink5ReceiveErrors = 208;
constexpr unsigned kLink5Recoveries = 215;
constexpr unsigned kResetRequired = 226;
constexpr unsigned kDrainAndReset = 227;
constexpr unsigned kRecoveryAction = 230;
// The first of three: software thermal, hardware thermal and power-brake time. In other branches the same ids are
// other quantities, and reading them succeeds.
constexpr unsigned kSlowdownTimesInR575 = 251;
constexpr unsigned kSlowdownTimesFromR580 = 269;
}  // namespace field

// An entry point, by its versioned name: a plain name is often an older ABI.
template <class... Arguments>
struct Function {
  const char* name;
};
template <class... Arguments>
using Query = Function<Device, Arguments...>;

constexpr Function<> kInit{"nvmlInit_v2"};
constexpr Function<unsigned> kInitWithFlags{"nvmlInitWithFlags"};
constexpr Function<char*, unsigned> kDriverVersion{"nvmlSystemGetDriverVersion"};
constexpr Function<unsigned*> kCount{"nvmlDeviceGetCount_v2"};
constexpr Function<unsigned, Device*> kHandleByIndex{"nvmlDeviceGetHandleByIndex_v2"};

constexpr Query<char*, unsigned> kUuid{"nvmlDeviceGetUUID"};
constexpr Query<char*, unsigned> kName{"nvmlDeviceGetName"};
constexpr Query<char*, unsigned> kSerial{"nvmlDeviceGetSerial"};
constexpr Query<char*, unsigned> kVbios{"nvmlDeviceGetVbiosVersion"};
constexpr Query<PciInfo*> kPciInfo{"nvmlDeviceGetPciInfo_v3"};
constexpr Query<unsigned*> kMinor{"nvmlDeviceGetMinorNumber"};
constexpr Query<unsigned*> kPersistence{"nvmlDeviceGetPersistenceMode"};
constexpr Query<int, FieldValue*> kFieldValues{"nvmlDeviceGetFieldValues"};

constexpr Query<MemoryV1*> kMemoryV1{"nvmlDeviceGetMemoryInfo"};
constexpr Query<MemoryV2*> kMemoryV2{"nvmlDeviceGetMemoryInfo_v2"};
constexpr Query<Utilization*> kUtilization{"nvmlDeviceGetUtilizationRates"};
constexpr Query<Temperature*> kTemperature{"nvmlDeviceGetTemperatureV"};
constexpr Query<unsigned, unsigned*> kOldTemperature{"nvmlDeviceGetTemperature"};
constexpr Query<unsigned, unsigned*> kTemperatureThreshold{"nvmlDeviceGetTemperatureThreshold"};
constexpr Query<TemperatureMargin*> kTemperatureMargin{"nvmlDeviceGetMarginTemperature"};
constexpr Query<unsigned*> kPower{"nvmlDeviceGetPowerUsage"};
constexpr Query<unsigned*> kPowerLimit{"nvmlDeviceGetEnforcedPowerLimit"};
constexpr Query<unsigned*> kDefaultPowerLimit{"nvmlDeviceGetPowerManagementDefaultLimit"};
constexpr Query<unsigned, unsigned*> kClock{"nvmlDeviceGetClockInfo"};
constexpr Query<unsigned, unsigned*> kMaxClock{"nvmlDeviceGetMaxClockInfo"};
constexpr Query<std::uint64_t*> kClockReasons{"nvmlDeviceGetCurrentClocksEventReasons"};
constexpr Query<std::uint64_t*> kOldClockReasons{"nvmlDeviceGetCurrentClocksThrottleReasons"};

constexpr Query<unsigned*, unsigned*> kEccMode{"nvmlDeviceGetEccMode"};
constexpr Query<unsigned, unsigned, std::uint64_t*> kEccErrors{"nvmlDeviceGetTotalEccErrors"};
constexpr Query<unsigned*, unsigned*, unsigned*, unsigned*> kRemappedRows{"nvmlDeviceGetRemappedRows"};
constexpr Query<RemapHistogram*> kRemapHistogram{"nvmlDeviceGetRowRemapperHistogram"};
constexpr Query<unsigned*> kRetirementPending{"nvmlDeviceGetRetiredPagesPendingStatus"};
constexpr Query<SramStatus*> kSramStatus{"nvmlDeviceGetSramEccErrorStatus"};
constexpr Query<RepairStatus*> kRepairStatus{"nvmlDeviceGetRepairStatus"};
constexpr Query<UnrepairableMemory*> kUnrepairableMemory{"nvmlDeviceGetUnrepairableMemoryFlag_v1"};

constexpr Query<unsigned*> kPcieGeneration{"nvmlDeviceGetCurrPcieLinkGeneration"};
constexpr Query<unsigned*> kPcieMaxGeneration{"nvmlDeviceGetMaxPcieLinkGeneration"};
constexpr Query<unsigned*> kPcieWidth{"nvmlDeviceGetCurrPcieLinkWidth"};
constexpr Query<unsigned*> kPcieMaxWidth{"nvmlDeviceGetMaxPcieLinkWidth"};
constexpr Query<unsigned*> kPcieReplays{"nvmlDeviceGetPcieReplayCounter"};

constexpr Query<unsigned, unsigned*> kLinkState{"nvmlDeviceGetNvLinkState"};
constexpr Query<unsigned, PciInfo*> kLinkPeer{"nvmlDeviceGetNvLinkRemotePciInfo_v2"};
constexpr Query<unsigned, unsigned*> kLinkPeerType{"nvmlDeviceGetNvLinkRemoteDeviceType"};
constexpr Query<unsigned, unsigned, std::uint64_t*> kLinkErrors{"nvmlDeviceGetNvLinkErrorCounter"};
constexpr Query<FabricV3*> kFabric{"nvmlDeviceGetGpuFabricInfoV"};
constexpr Query<FabricV1*> kOldFabric{"nvmlDeviceGetGpuFabricInfo"};

constexpr Query<std::uint64_t*> kEnergy{"nvmlDeviceGetTotalEnergyConsumption"};
constexpr Query<unsigned*, unsigned*> kEncoder{"nvmlDeviceGetEncoderUtilization"};
constexpr Query<unsigned*, unsigned*> kDecoder{"nvmlDeviceGetDecoderUtilization"};
constexpr Query<unsigned*> kFan{"nvmlDeviceGetFanSpeed"};
constexpr Query<unsigned*> kPerformanceState{"nvmlDeviceGetPerformanceState"};
constexpr Query<unsigned*> kBrand{"nvmlDeviceGetBrand"};
constexpr Query<unsigned, char*, unsigned> kInforomVersion{"nvmlDeviceGetInforomVersion"};
constexpr Query<char*, unsigned> kInforomImage{"nvmlDeviceGetInforomImageVersion"};
constexpr Query<GridLicences*> kGridLicences{"nvmlDeviceGetGridLicensableFeatures_v4"};

constexpr Function<EventSet*> kCreateEventSet{"nvmlEventSetCreate"};
constexpr Query<std::uint64_t*> kSupportedEvents{"nvmlDeviceGetSupportedEventTypes"};
constexpr Query<std::uint64_t, EventSet> kRegisterEvents{"nvmlDeviceRegisterEvents"};
constexpr Function<EventSet, EventData*, unsigned> kWaitForEvent{"nvmlEventSetWait_v2"};

constexpr Query<GpmSupport*> kGpmSupport{"nvmlGpmQueryDeviceSupport"};
constexpr Function<GpmSample*> kGpmAllocate{"nvmlGpmSampleAlloc"};
constexpr Function<GpmSample> kGpmFree{"nvmlGpmSampleFree"};
constexpr Query<GpmSample> kGpmSample{"nvmlGpmSampleGet"};
constexpr Query<unsigned, GpmSample> kGpmMigSample{"nvmlGpmMigSampleGet"};
constexpr Function<GpmMetrics*> kGpmMetrics{"nvmlGpmMetricsGet"};

constexpr Query<unsigned*, unsigned*> kMigMode{"nvmlDeviceGetMigMode"};
constexpr Query<unsigned*> kMaxMigDevices{"nvmlDeviceGetMaxMigDeviceCount"};
constexpr Query<unsigned, Device*> kMigDevice{"nvmlDeviceGetMigDeviceHandleByIndex"};
constexpr Query<unsigned*> kGpuInstanceId{"nvmlDeviceGetGpuInstanceId"};
constexpr Query<unsigned*> kComputeInstanceId{"nvmlDeviceGetComputeInstanceId"};
constexpr Query<unsigned*, Process*> kComputeProcesses{"nvmlDeviceGetComputeRunningProcesses_v3"};
constexpr Query<unsigned*, Process*> kGraphicsProcesses{"nvmlDeviceGetGraphicsRunningProcesses_v3"};
constexpr Query<ProcessUse*, unsigned*, std::uint64_t> kProcessUse{"nvmlDeviceGetProcessUtilization"};

}  // namespace gpuward::nvml
