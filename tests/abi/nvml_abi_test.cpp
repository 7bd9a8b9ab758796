// Holds gpuward's own declarations of NVML against NVIDIA's header.

#include "driver/nvml_abi.h"

#include <gtest/gtest.h>

#include "driver/nvml_mig_abi.h"

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <nvml.h>

#include <cstddef>
#include <type_traits>

namespace gpuward::nvml {
namespace {

// NOLINTBEGIN(*-macro-usage): offsetof and the names in failure messages need macros
#define EXPECT_SIZE(Ours, Theirs) EXPECT_EQ(sizeof(Ours), sizeof(Theirs))
#define EXPECT_MEMBER(Ours, ours, Theirs, theirs)            \
  EXPECT_EQ(offsetof(Ours, ours), offsetof(Theirs, theirs)); \
  EXPECT_EQ(sizeof(Ours::ours), sizeof(Theirs::theirs))
#define EXPECT_VALUE(ours, theirs) EXPECT_EQ(static_cast<long>(ours), static_cast<long>(theirs))
#define EXPECT_FUNCTION(ours, theirs) \
  EXPECT_STREQ((ours).name, #theirs); \
  EXPECT_TRUE(same_arguments(ours, static_cast<decltype(&(theirs))>(nullptr))) << #theirs
// NOLINTEND(*-macro-usage)

template <class Ours, class Theirs>
constexpr bool same_argument() {
  if constexpr (std::is_same_v<Ours, Device> || std::is_same_v<Ours, EventSet> || std::is_same_v<Ours, GpmSample> ||
                std::is_same_v<Ours, GpuInstance> || std::is_same_v<Ours, ComputeInstance>) {
    return std::is_pointer_v<Theirs>;
  } else if constexpr (std::is_pointer_v<Ours>) {
    return std::is_pointer_v<Theirs> && sizeof(std::remove_pointer_t<Ours>) == sizeof(std::remove_pointer_t<Theirs>);
  } else {
    return !std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  }
}

template <class... Ours, class... Theirs>
constexpr bool same_arguments(Function<Ours...> /*ours*/, nvmlReturn_t (* /*theirs*/)(Theirs...)) {
  return (same_argument<Ours, Theirs>() && ...);
}

TEST(NvmlAbi, StatusCodes) {
  EXPECT_VALUE(Status::success, NVML_SUCCESS);
  EXPECT_VALUE(Status::uninitialized, NVML_ERROR_UNINITIALIZED);
  EXPECT_VALUE(Status::invalid_argument, NVML_ERROR_INVALID_ARGUMENT);
  EXPECT_VALUE(Status::not_supported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_VALUE(Status::no_permission, NVML_ERROR_NO_PERMISSION);
  EXPECT_VALUE(Status::not_found, NVML_ERROR_NOT_FOUND);
  EXPECT_VALUE(Status::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_VALUE(Status::insufficient_power, NVML_ERROR_INSUFFICIENT_POWER);
  EXPECT_VALUE(Status::driver_not_loaded, NVML_ERROR_DRIVER_NOT_LOADED);
  EXPECT_VALUE(Status::timeout, NVML_ERROR_TIMEOUT);
  EXPECT_VALUE(Status::irq_issue, NVML_ERROR_IRQ_ISSUE);
  EXPECT_VALUE(Status::library_not_found, NVML_ERROR_LIBRARY_NOT_FOUND);
  EXPECT_VALUE(Status::function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
  EXPECT_VALUE(Status::corrupted_inforom, NVML_ERROR_CORRUPTED_INFOROM);
  EXPECT_VALUE(Status::gpu_is_lost, NVML_ERROR_GPU_IS_LOST);
  EXPECT_VALUE(Status::reset_required, NVML_ERROR_RESET_REQUIRED);
  EXPECT_VALUE(Status::operating_system, NVML_ERROR_OPERATING_SYSTEM);
  EXPECT_VALUE(Status::version_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  EXPECT_VALUE(Status::in_use, NVML_ERROR_IN_USE);
  EXPECT_VALUE(Status::no_data, NVML_ERROR_NO_DATA);
  EXPECT_VALUE(Status::vgpu_ecc_not_supported, NVML_ERROR_VGPU_ECC_NOT_SUPPORTED);
  EXPECT_VALUE(Status::insufficient_resources, NVML_ERROR_INSUFFICIENT_RESOURCES);
  EXPECT_VALUE(Status::struct_version_mismatch, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
  EXPECT_VALUE(Status::deprecated, NVML_ERROR_DEPRECATED);
  EXPECT_VALUE(Status::not_ready, NVML_ERROR_NOT_READY);
  EXPECT_VALUE(Status::gpu_not_found, NVML_ERROR_GPU_NOT_FOUND);
  EXPECT_VALUE(Status::unknown, NVML_ERROR_UNKNOWN);
}

TEST(NvmlAbi, Structures) {
  EXPECT_SIZE(EventData, nvmlEventData_t);
  EXPECT_MEMBER(EventData, type, nvmlEventData_t, eventType);
  EXPECT_MEMBER(EventData, data, nvmlEventData_t, eventData);
  EXPECT_SIZE(GridLicences, nvmlGridLicensableFeatures_t);
  EXPECT_MEMBER(GridLicences, count, nvmlGridLicensableFeatures_t, licensableFeaturesCount);
  EXPECT_MEMBER(GridLicences, features, nvmlGridLicensableFeatures_t, gridLicensableFeatures);
  EXPECT_SIZE(GridLicences::Feature, nvmlGridLicensableFeature_t);
  EXPECT_MEMBER(GridLicences::Feature, state, nvmlGridLicensableFeature_t, featureState);
  EXPECT_SIZE(GpmSupport, nvmlGpmSupport_t);
  EXPECT_MEMBER(GpmSupport, supported, nvmlGpmSupport_t, isSupportedDevice);
  EXPECT_SIZE(GpmMetrics, nvmlGpmMetricsGet_t);
  EXPECT_MEMBER(GpmMetrics, count, nvmlGpmMetricsGet_t, numMetrics);
  EXPECT_MEMBER(GpmMetrics, earlier, nvmlGpmMetricsGet_t, sample1);
  EXPECT_MEMBER(GpmMetrics, later, nvmlGpmMetricsGet_t, sample2);
  EXPECT_MEMBER(GpmMetrics, metrics, nvmlGpmMetricsGet_t, metrics);
  EXPECT_SIZE(GpmMetrics::Metric, nvmlGpmMetric_t);
  EXPECT_MEMBER(GpmMetrics::Metric, id, nvmlGpmMetric_t, metricId);
  EXPECT_MEMBER(GpmMetrics::Metric, status, nvmlGpmMetric_t, nvmlReturn);
  EXPECT_MEMBER(GpmMetrics::Metric, value, nvmlGpmMetric_t, value);
  EXPECT_SIZE(PciInfo, nvmlPciInfo_t);
  EXPECT_MEMBER(PciInfo, bus_id, nvmlPciInfo_t, busId);
  EXPECT_MEMBER(PciInfo, bus, nvmlPciInfo_t, bus);
  EXPECT_SIZE(MemoryV1, nvmlMemory_t);
  EXPECT_MEMBER(MemoryV1, total, nvmlMemory_t, total);
  EXPECT_MEMBER(MemoryV1, used, nvmlMemory_t, used);
  EXPECT_SIZE(MemoryV2, nvmlMemory_v2_t);
  EXPECT_MEMBER(MemoryV2, total, nvmlMemory_v2_t, total);
  EXPECT_MEMBER(MemoryV2, used, nvmlMemory_v2_t, used);
  EXPECT_MEMBER(MemoryV2, free, nvmlMemory_v2_t, free);
  EXPECT_MEMBER(MemoryV2, reserved, nvmlMemory_v2_t, reserved);
  EXPECT_SIZE(Utilization, nvmlUtilization_t);
  EXPECT_MEMBER(Utilization, gpu, nvmlUtilization_t, gpu);
  EXPECT_MEMBER(Utilization, memory, nvmlUtilization_t, memory);
  EXPECT_SIZE(Temperature, nvmlTemperature_v1_t);
  EXPECT_MEMBER(Temperature, sensor, nvmlTemperature_v1_t, sensorType);
  EXPECT_MEMBER(Temperature, celsius, nvmlTemperature_v1_t, temperature);
  EXPECT_SIZE(TemperatureMargin, nvmlMarginTemperature_v1_t);
  EXPECT_MEMBER(TemperatureMargin, celsius, nvmlMarginTemperature_v1_t, marginTemperature);
  EXPECT_SIZE(SramStatus, nvmlEccSramErrorStatus_v1_t);
  EXPECT_MEMBER(SramStatus, threshold_exceeded, nvmlEccSramErrorStatus_v1_t, bThresholdExceeded);
  EXPECT_SIZE(RemapHistogram, nvmlRowRemapperHistogramValues_t);
  EXPECT_MEMBER(RemapHistogram, low, nvmlRowRemapperHistogramValues_t, low);
  EXPECT_MEMBER(RemapHistogram, none, nvmlRowRemapperHistogramValues_t, none);
  EXPECT_SIZE(RepairStatus, nvmlRepairStatus_v1_t);
  EXPECT_MEMBER(RepairStatus, channel_pending, nvmlRepairStatus_v1_t, bChannelRepairPending);
  EXPECT_MEMBER(RepairStatus, tpc_pending, nvmlRepairStatus_v1_t, bTpcRepairPending);
  EXPECT_SIZE(UnrepairableMemory, nvmlUnrepairableMemoryStatus_v1_t);
  EXPECT_MEMBER(UnrepairableMemory, present, nvmlUnrepairableMemoryStatus_v1_t, bUnrepairableMemory);
  EXPECT_SIZE(FabricV1, nvmlGpuFabricInfo_t);
  EXPECT_MEMBER(FabricV1, status, nvmlGpuFabricInfo_t, status);
  EXPECT_MEMBER(FabricV1, state, nvmlGpuFabricInfo_t, state);
  EXPECT_SIZE(FabricV3, nvmlGpuFabricInfo_v3_t);
  EXPECT_MEMBER(FabricV3, status, nvmlGpuFabricInfo_v3_t, status);
  EXPECT_MEMBER(FabricV3, state, nvmlGpuFabricInfo_v3_t, state);
  EXPECT_MEMBER(FabricV3, health_mask, nvmlGpuFabricInfo_v3_t, healthMask);
  EXPECT_MEMBER(FabricV3, health_summary, nvmlGpuFabricInfo_v3_t, healthSummary);
  EXPECT_SIZE(Process, nvmlProcessInfo_t);
  EXPECT_MEMBER(Process, pid, nvmlProcessInfo_t, pid);
  EXPECT_MEMBER(Process, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);
  EXPECT_MEMBER(Process, gpu_instance, nvmlProcessInfo_t, gpuInstanceId);
  EXPECT_SIZE(ProcessUse, nvmlProcessUtilizationSample_t);
  EXPECT_MEMBER(ProcessUse, pid, nvmlProcessUtilizationSample_t, pid);
  EXPECT_MEMBER(ProcessUse, sampled_at_us, nvmlProcessUtilizationSample_t, timeStamp);
  EXPECT_MEMBER(ProcessUse, gpu_percent, nvmlProcessUtilizationSample_t, smUtil);
  EXPECT_SIZE(FieldValue, nvmlFieldValue_t);
  EXPECT_MEMBER(FieldValue, id, nvmlFieldValue_t, fieldId);
  EXPECT_MEMBER(FieldValue, scope, nvmlFieldValue_t, scopeId);
  EXPECT_MEMBER(FieldValue, type, nvmlFieldValue_t, valueType);
  EXPECT_MEMBER(FieldValue, status, nvmlFieldValue_t, nvmlReturn);
  EXPECT_MEMBER(FieldValue, value, nvmlFieldValue_t, value);
  EXPECT_MEMBER(FabricV3, health_mask, nvmlGpuFabricInfo_v2_t, healthMask);
}

TEST(NvmlAbi, Constants) {
  EXPECT_VALUE(kEventXid, nvmlEventTypeXidCriticalError);
  EXPECT_VALUE(kEventDoubleBitEcc, nvmlEventTypeDoubleBitEccError);
  EXPECT_VALUE(kEventMigChange, nvmlEventMigConfigChange);
  EXPECT_VALUE(kEventUnavailable, nvmlEventTypeGpuUnavailableError);
  EXPECT_VALUE(kEventRecoveryAction, nvmlEventTypeGpuRecoveryAction);
  EXPECT_VALUE(kInforomOem, NVML_INFOROM_OEM);
  EXPECT_VALUE(kInforomEcc, NVML_INFOROM_ECC);
  EXPECT_VALUE(kInforomPower, NVML_INFOROM_POWER);
  EXPECT_VALUE(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION);
  EXPECT_VALUE(GpmMetrics{}.version, NVML_GPM_METRICS_GET_VERSION);
  EXPECT_VALUE(field::kLinkFlitCrcTotal, NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL);
  EXPECT_VALUE(field::kLinkDataCrcTotal, NVML_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL);
  EXPECT_VALUE(field::kFirstViolationTime, NVML_FI_DEV_PERF_POLICY_POWER);
  EXPECT_VALUE(field::kLinkKibSent, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX);
  EXPECT_VALUE(field::kLinkKibReceived, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX);
  EXPECT_VALUE(MemoryV2{}.version, nvmlMemory_v2);
  EXPECT_VALUE(Temperature{}.version, nvmlTemperature_v1);
  EXPECT_VALUE(TemperatureMargin{}.version, nvmlMarginTemperature_v1);
  EXPECT_VALUE(SramStatus{}.version, nvmlEccSramErrorStatus_v1);
  EXPECT_VALUE(RepairStatus{}.version, nvmlRepairStatus_v1);
  EXPECT_VALUE(FabricV3{}.version, nvmlGpuFabricInfo_v3);
  EXPECT_VALUE(kFabricV2, nvmlGpuFabricInfo_v2);
  EXPECT_VALUE(ValueType::real, NVML_VALUE_TYPE_DOUBLE);
  EXPECT_VALUE(ValueType::u32, NVML_VALUE_TYPE_UNSIGNED_INT);
  EXPECT_VALUE(ValueType::ulong, NVML_VALUE_TYPE_UNSIGNED_LONG);
  EXPECT_VALUE(ValueType::u64, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
  EXPECT_VALUE(ValueType::i64, NVML_VALUE_TYPE_SIGNED_LONG_LONG);
  EXPECT_VALUE(ValueType::i32, NVML_VALUE_TYPE_SIGNED_INT);
  EXPECT_VALUE(ValueType::u16, NVML_VALUE_TYPE_UNSIGNED_SHORT);
  EXPECT_VALUE(kInitWithoutAttaching, NVML_INIT_FLAG_NO_ATTACH);
  EXPECT_VALUE(kSmClock, NVML_CLOCK_SM);
  EXPECT_VALUE(kMemoryClock, NVML_CLOCK_MEM);
  EXPECT_VALUE(kSlowdownThreshold, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
  EXPECT_VALUE(kMemoryMaxThreshold, NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
  EXPECT_VALUE(kCorrected, NVML_MEMORY_ERROR_TYPE_CORRECTED);
  EXPECT_VALUE(kUncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  EXPECT_VALUE(kVolatile, NVML_VOLATILE_ECC);
  EXPECT_VALUE(kAggregate, NVML_AGGREGATE_ECC);
  EXPECT_VALUE(kLinkReplays, NVML_NVLINK_ERROR_DL_REPLAY);
  EXPECT_VALUE(kLinkRecoveries, NVML_NVLINK_ERROR_DL_RECOVERY);
  EXPECT_VALUE(kLinkFlitCrc, NVML_NVLINK_ERROR_DL_CRC_FLIT);
  EXPECT_VALUE(kLinkDataCrc, NVML_NVLINK_ERROR_DL_CRC_DATA);
  EXPECT_VALUE(kLinkInactive, NVML_NVLINK_STATE_INACTIVE);
  EXPECT_VALUE(kPeerIsSwitch, NVML_NVLINK_DEVICE_TYPE_SWITCH);
  EXPECT_VALUE(kFabricNotStarted, NVML_GPU_FABRIC_STATE_NOT_STARTED);
  EXPECT_VALUE(kFabricInProgress, NVML_GPU_FABRIC_STATE_IN_PROGRESS);
  EXPECT_VALUE(kFabricCompleted, NVML_GPU_FABRIC_STATE_COMPLETED);
  EXPECT_VALUE(kFabricUnhealthy, NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY);
  EXPECT_VALUE(kFabricLimited, NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY);
  EXPECT_VALUE(kHealthDegradedShift, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW);
  EXPECT_VALUE(kHealthRouteRecoveryShift, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY);
  EXPECT_VALUE(kHealthRouteUnhealthyShift, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY);
  EXPECT_VALUE(kHealthTimeoutRecoveryShift, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY);
  EXPECT_VALUE(kHealthMisconfiguredShift, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION);
  EXPECT_VALUE(field::kRetiredCorrected, NVML_FI_DEV_RETIRED_SBE);
  EXPECT_VALUE(field::kRetiredUncorrected, NVML_FI_DEV_RETIRED_DBE);
  EXPECT_VALUE(field::kMemoryTemperature, NVML_FI_DEV_MEMORY_TEMP);
  EXPECT_VALUE(field::kLinkCount, NVML_FI_DEV_NVLINK_LINK_COUNT);
  EXPECT_VALUE(field::kLinkReplays, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY);
  EXPECT_VALUE(field::kLinkRecoveries, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY);
  EXPECT_VALUE(field::kLinkCrc, NVML_FI_DEV_NVLINK_ERROR_DL_CRC);
  EXPECT_VALUE(field::kLinkState, NVML_FI_DEV_NVLINK_GET_STATE);
  EXPECT_VALUE(field::kLink5ReceiveErrors, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS);
  EXPECT_VALUE(field::kLink5Recoveries, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS);
  EXPECT_VALUE(field::kResetRequired, NVML_FI_DEV_RESET_STATUS);
  EXPECT_VALUE(field::kDrainAndReset, NVML_FI_DEV_DRAIN_AND_RESET_STATUS);
  EXPECT_VALUE(field::kRecoveryAction, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
  EXPECT_VALUE(field::kSlowdownTimesFromR580, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN);
}

TEST(NvmlAbi, Functions) {
  EXPECT_FUNCTION(kEnergy, nvmlDeviceGetTotalEnergyConsumption);
  EXPECT_FUNCTION(kEncoder, nvmlDeviceGetEncoderUtilization);
  EXPECT_FUNCTION(kDecoder, nvmlDeviceGetDecoderUtilization);
  EXPECT_FUNCTION(kFan, nvmlDeviceGetFanSpeed);
  EXPECT_FUNCTION(kPerformanceState, nvmlDeviceGetPerformanceState);
  EXPECT_FUNCTION(kBrand, nvmlDeviceGetBrand);
  EXPECT_FUNCTION(kInforomVersion, nvmlDeviceGetInforomVersion);
  EXPECT_FUNCTION(kInforomImage, nvmlDeviceGetInforomImageVersion);
  EXPECT_FUNCTION(kGridLicences, nvmlDeviceGetGridLicensableFeatures_v4);
  EXPECT_FUNCTION(kCreateEventSet, nvmlEventSetCreate);
  EXPECT_FUNCTION(kSupportedEvents, nvmlDeviceGetSupportedEventTypes);
  EXPECT_FUNCTION(kRegisterEvents, nvmlDeviceRegisterEvents);
  EXPECT_FUNCTION(kWaitForEvent, nvmlEventSetWait_v2);
  EXPECT_FUNCTION(kGpmSupport, nvmlGpmQueryDeviceSupport);
  EXPECT_FUNCTION(kGpmAllocate, nvmlGpmSampleAlloc);
  EXPECT_FUNCTION(kGpmFree, nvmlGpmSampleFree);
  EXPECT_FUNCTION(kGpmSample, nvmlGpmSampleGet);
  EXPECT_FUNCTION(kGpmMigSample, nvmlGpmMigSampleGet);
  EXPECT_FUNCTION(kGpmMetrics, nvmlGpmMetricsGet);
  EXPECT_FUNCTION(kInit, nvmlInit_v2);
  EXPECT_FUNCTION(kInitWithFlags, nvmlInitWithFlags);
  EXPECT_FUNCTION(kDriverVersion, nvmlSystemGetDriverVersion);
  EXPECT_FUNCTION(kCount, nvmlDeviceGetCount_v2);
  EXPECT_FUNCTION(kHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
  EXPECT_FUNCTION(kUuid, nvmlDeviceGetUUID);
  EXPECT_FUNCTION(kName, nvmlDeviceGetName);
  EXPECT_FUNCTION(kSerial, nvmlDeviceGetSerial);
  EXPECT_FUNCTION(kVbios, nvmlDeviceGetVbiosVersion);
  EXPECT_FUNCTION(kPciInfo, nvmlDeviceGetPciInfo_v3);
  EXPECT_FUNCTION(kMinor, nvmlDeviceGetMinorNumber);
  EXPECT_FUNCTION(kPersistence, nvmlDeviceGetPersistenceMode);
  EXPECT_FUNCTION(kFieldValues, nvmlDeviceGetFieldValues);
  EXPECT_FUNCTION(kMemoryV1, nvmlDeviceGetMemoryInfo);
  EXPECT_FUNCTION(kMemoryV2, nvmlDeviceGetMemoryInfo_v2);
  EXPECT_FUNCTION(kUtilization, nvmlDeviceGetUtilizationRates);
  EXPECT_FUNCTION(kTemperature, nvmlDeviceGetTemperatureV);
  EXPECT_FUNCTION(kOldTemperature, nvmlDeviceGetTemperature);
  EXPECT_FUNCTION(kTemperatureThreshold, nvmlDeviceGetTemperatureThreshold);
  EXPECT_FUNCTION(kTemperatureMargin, nvmlDeviceGetMarginTemperature);
  EXPECT_FUNCTION(kPower, nvmlDeviceGetPowerUsage);
  EXPECT_FUNCTION(kPowerLimit, nvmlDeviceGetEnforcedPowerLimit);
  EXPECT_FUNCTION(kDefaultPowerLimit, nvmlDeviceGetPowerManagementDefaultLimit);
  EXPECT_FUNCTION(kClock, nvmlDeviceGetClockInfo);
  EXPECT_FUNCTION(kMaxClock, nvmlDeviceGetMaxClockInfo);
  EXPECT_FUNCTION(kClockReasons, nvmlDeviceGetCurrentClocksEventReasons);
  EXPECT_FUNCTION(kOldClockReasons, nvmlDeviceGetCurrentClocksThrottleReasons);
  EXPECT_FUNCTION(kEccMode, nvmlDeviceGetEccMode);
  EXPECT_FUNCTION(kEccErrors, nvmlDeviceGetTotalEccErrors);
  EXPECT_FUNCTION(kRemappedRows, nvmlDeviceGetRemappedRows);
  EXPECT_FUNCTION(kRemapHistogram, nvmlDeviceGetRowRemapperHistogram);
  EXPECT_FUNCTION(kRetirementPending, nvmlDeviceGetRetiredPagesPendingStatus);
  EXPECT_FUNCTION(kSramStatus, nvmlDeviceGetSramEccErrorStatus);
  EXPECT_FUNCTION(kRepairStatus, nvmlDeviceGetRepairStatus);
  EXPECT_FUNCTION(kUnrepairableMemory, nvmlDeviceGetUnrepairableMemoryFlag_v1);
  EXPECT_FUNCTION(kPcieGeneration, nvmlDeviceGetCurrPcieLinkGeneration);
  EXPECT_FUNCTION(kPcieMaxGeneration, nvmlDeviceGetMaxPcieLinkGeneration);
  EXPECT_FUNCTION(kPcieWidth, nvmlDeviceGetCurrPcieLinkWidth);
  EXPECT_FUNCTION(kPcieMaxWidth, nvmlDeviceGetMaxPcieLinkWidth);
  EXPECT_FUNCTION(kPcieReplays, nvmlDeviceGetPcieReplayCounter);
  EXPECT_FUNCTION(kLinkState, nvmlDeviceGetNvLinkState);
  EXPECT_FUNCTION(kLinkPeer, nvmlDeviceGetNvLinkRemotePciInfo_v2);
  EXPECT_FUNCTION(kLinkPeerType, nvmlDeviceGetNvLinkRemoteDeviceType);
  EXPECT_FUNCTION(kLinkErrors, nvmlDeviceGetNvLinkErrorCounter);
  EXPECT_FUNCTION(kFabric, nvmlDeviceGetGpuFabricInfoV);
  EXPECT_FUNCTION(kOldFabric, nvmlDeviceGetGpuFabricInfo);
  EXPECT_FUNCTION(kMigMode, nvmlDeviceGetMigMode);
  EXPECT_FUNCTION(kMaxMigDevices, nvmlDeviceGetMaxMigDeviceCount);
  EXPECT_FUNCTION(kMigDevice, nvmlDeviceGetMigDeviceHandleByIndex);
  EXPECT_FUNCTION(kGpuInstanceId, nvmlDeviceGetGpuInstanceId);
  EXPECT_FUNCTION(kComputeInstanceId, nvmlDeviceGetComputeInstanceId);
  EXPECT_FUNCTION(kComputeProcesses, nvmlDeviceGetComputeRunningProcesses_v3);
  EXPECT_FUNCTION(kGraphicsProcesses, nvmlDeviceGetGraphicsRunningProcesses_v3);
  EXPECT_FUNCTION(kProcessUse, nvmlDeviceGetProcessUtilization);
}

TEST(NvmlAbi, MigStructures) {
  EXPECT_SIZE(Placement, nvmlGpuInstancePlacement_t);
  EXPECT_MEMBER(Placement, start, nvmlGpuInstancePlacement_t, start);
  EXPECT_MEMBER(Placement, size, nvmlGpuInstancePlacement_t, size);
  EXPECT_SIZE(InstanceProfileV1, nvmlGpuInstanceProfileInfo_t);
  EXPECT_MEMBER(InstanceProfileV1, id, nvmlGpuInstanceProfileInfo_t, id);
  EXPECT_MEMBER(InstanceProfileV1, slices, nvmlGpuInstanceProfileInfo_t, sliceCount);
  EXPECT_MEMBER(InstanceProfileV1, most, nvmlGpuInstanceProfileInfo_t, instanceCount);
  EXPECT_MEMBER(InstanceProfileV1, multiprocessors, nvmlGpuInstanceProfileInfo_t, multiprocessorCount);
  EXPECT_MEMBER(InstanceProfileV1, memory_mib, nvmlGpuInstanceProfileInfo_t, memorySizeMB);
  EXPECT_SIZE(InstanceProfileV2, nvmlGpuInstanceProfileInfo_v2_t);
  EXPECT_MEMBER(InstanceProfileV2, version, nvmlGpuInstanceProfileInfo_v2_t, version);
  EXPECT_MEMBER(InstanceProfileV2, id, nvmlGpuInstanceProfileInfo_v2_t, id);
  EXPECT_MEMBER(InstanceProfileV2, slices, nvmlGpuInstanceProfileInfo_v2_t, sliceCount);
  EXPECT_MEMBER(InstanceProfileV2, most, nvmlGpuInstanceProfileInfo_v2_t, instanceCount);
  EXPECT_MEMBER(InstanceProfileV2, multiprocessors, nvmlGpuInstanceProfileInfo_v2_t, multiprocessorCount);
  EXPECT_MEMBER(InstanceProfileV2, memory_mib, nvmlGpuInstanceProfileInfo_v2_t, memorySizeMB);
  EXPECT_MEMBER(InstanceProfileV2, name, nvmlGpuInstanceProfileInfo_v2_t, name);
  EXPECT_SIZE(InstanceInfo, nvmlGpuInstanceInfo_t);
  EXPECT_MEMBER(InstanceInfo, id, nvmlGpuInstanceInfo_t, id);
  EXPECT_MEMBER(InstanceInfo, profile_id, nvmlGpuInstanceInfo_t, profileId);
  EXPECT_MEMBER(InstanceInfo, placement, nvmlGpuInstanceInfo_t, placement);
  EXPECT_SIZE(PartProfile, nvmlComputeInstanceProfileInfo_t);
  EXPECT_MEMBER(PartProfile, id, nvmlComputeInstanceProfileInfo_t, id);
  EXPECT_MEMBER(PartProfile, slices, nvmlComputeInstanceProfileInfo_t, sliceCount);
  EXPECT_MEMBER(PartProfile, most, nvmlComputeInstanceProfileInfo_t, instanceCount);
  EXPECT_MEMBER(PartProfile, multiprocessors, nvmlComputeInstanceProfileInfo_t, multiprocessorCount);
  EXPECT_SIZE(PartInfo, nvmlComputeInstanceInfo_t);
  EXPECT_MEMBER(PartInfo, id, nvmlComputeInstanceInfo_t, id);
  EXPECT_MEMBER(PartInfo, profile_id, nvmlComputeInstanceInfo_t, profileId);
  EXPECT_VALUE(InstanceProfileV2{}.version, nvmlGpuInstanceProfileInfo_v2);
}

TEST(NvmlAbi, MigConstants) {
  EXPECT_VALUE(profile_kind::kOneWithMedia, NVML_GPU_INSTANCE_PROFILE_1_SLICE_REV1);
  EXPECT_VALUE(profile_kind::kTwoWithMedia, NVML_GPU_INSTANCE_PROFILE_2_SLICE_REV1);
  EXPECT_VALUE(profile_kind::kOneWithGraphics, NVML_GPU_INSTANCE_PROFILE_1_SLICE_GFX);
  EXPECT_VALUE(profile_kind::kTwoWithGraphics, NVML_GPU_INSTANCE_PROFILE_2_SLICE_GFX);
  EXPECT_VALUE(profile_kind::kFourWithGraphics, NVML_GPU_INSTANCE_PROFILE_4_SLICE_GFX);
  EXPECT_VALUE(profile_kind::kOneWithoutMedia, NVML_GPU_INSTANCE_PROFILE_1_SLICE_NO_ME);
  EXPECT_VALUE(profile_kind::kTwoWithoutMedia, NVML_GPU_INSTANCE_PROFILE_2_SLICE_NO_ME);
  EXPECT_VALUE(profile_kind::kOneWithAllMedia, NVML_GPU_INSTANCE_PROFILE_1_SLICE_ALL_ME);
  EXPECT_VALUE(profile_kind::kTwoWithAllMedia, NVML_GPU_INSTANCE_PROFILE_2_SLICE_ALL_ME);
  EXPECT_VALUE(profile_kind::kKnown, NVML_GPU_INSTANCE_PROFILE_COUNT);
  EXPECT_VALUE(kSharedEngines, NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED);
  EXPECT_VALUE(kMigOff, NVML_DEVICE_MIG_DISABLE);
  EXPECT_VALUE(kMigOn, NVML_DEVICE_MIG_ENABLE);
}

TEST(NvmlAbi, MigFunctions) {
  EXPECT_FUNCTION(kSetMigMode, nvmlDeviceSetMigMode);
  EXPECT_FUNCTION(kOldInstanceProfile, nvmlDeviceGetGpuInstanceProfileInfo);
  EXPECT_FUNCTION(kInstanceProfile, nvmlDeviceGetGpuInstanceProfileInfoV);
  EXPECT_FUNCTION(kPlacements, nvmlDeviceGetGpuInstancePossiblePlacements_v2);
  EXPECT_FUNCTION(kInstances, nvmlDeviceGetGpuInstances);
  EXPECT_FUNCTION(kInstanceById, nvmlDeviceGetGpuInstanceById);
  EXPECT_FUNCTION(kCreateInstance, nvmlDeviceCreateGpuInstanceWithPlacement);
  EXPECT_FUNCTION(kInstanceInfo, nvmlGpuInstanceGetInfo);
  EXPECT_FUNCTION(kDestroyInstance, nvmlGpuInstanceDestroy);
  EXPECT_FUNCTION(kPartProfile, nvmlGpuInstanceGetComputeInstanceProfileInfo);
  EXPECT_FUNCTION(kParts, nvmlGpuInstanceGetComputeInstances);
  EXPECT_FUNCTION(kPartById, nvmlGpuInstanceGetComputeInstanceById);
  EXPECT_FUNCTION(kCreatePart, nvmlGpuInstanceCreateComputeInstance);
  EXPECT_FUNCTION(kPartInfo, nvmlComputeInstanceGetInfo_v2);
  EXPECT_FUNCTION(kDestroyPart, nvmlComputeInstanceDestroy);
}

}  // namespace
}  // namespace gpuward::nvml
