// What only the agent asks for: energy, codecs, labels, events and GPM.

#include <fmt/core.h>

#include <chrono>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "nvml/entry.h"

namespace gpuward::nvml {

struct OpaqueEventSet {
  std::mutex lock;
  std::map<unsigned, unsigned> delivered;  // for each subscribed GPU, how many of its "xid_events"
};

struct OpaqueGpmSample {
  unsigned gpu = 0;
  std::string prefix;  // of a MIG device's keys
  double taken_at = 0;
};

}  // namespace gpuward::nvml

namespace stand_in {

double seconds_running() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

namespace {

std::optional<double> xid_event(unsigned gpu, unsigned position) {
  return find_number(gpu, fmt::format("xid_events/{}", position));
}

bool take_event(OpaqueEventSet& events, EventData* event) {
  const std::scoped_lock held(events.lock);
  for (auto& [gpu, delivered] : events.delivered) {
    const auto code = xid_event(gpu, delivered);
    if (!code) continue;
    ++delivered;
    *event = {handle_of(gpu), kEventXid, static_cast<std::uint64_t>(*code), ~0U, ~0U};
    return true;
  }
  return false;
}

const char* gpm_key(unsigned id) {
  static const std::map<unsigned, const char*> keys{
      {1, "graphics_percent"},   {2, "sm_percent"},         {3, "occupancy_percent"},    {5, "tensor_percent"},
      {10, "dram_percent"},      {11, "fp64_percent"},      {12, "fp32_percent"},        {13, "fp16_percent"},
      {20, "pcie_tx_mib_per_s"}, {21, "pcie_rx_mib_per_s"}, {60, "nvlink_rx_mib_per_s"}, {61, "nvlink_tx_mib_per_s"}};
  const auto found = keys.find(id);
  return found == keys.end() ? nullptr : found->second;
}

}  // namespace

extern "C" {

Status nvmlDeviceGetTotalEnergyConsumption(Device device, std::uint64_t* millijoules) {
  return answer(__func__, device, [&](unsigned gpu) {
    const double joules = number(gpu, "power_w", 72) * seconds_running() + number(gpu, "energy_offset_j");
    return give(gpu, "energy_j", joules, millijoules, 1000);
  });
}

Status nvmlDeviceGetEncoderUtilization(Device device, unsigned* percent, unsigned* /*period*/) {
  return reading(__func__, device, "encoder_percent", 0, percent);
}

Status nvmlDeviceGetDecoderUtilization(Device device, unsigned* percent, unsigned* /*period*/) {
  return reading(__func__, device, "decoder_percent", 0, percent);
}

Status nvmlDeviceGetPerformanceState(Device device, unsigned* state) {
  return reading(__func__, device, "performance_state", 0, state);
}

Status nvmlDeviceGetBrand(Device device, unsigned* brand) {
  return reading(__func__, device, "brand", 14, brand);
}

Status nvmlDeviceGetInforomVersion(Device device, unsigned object, char* buffer, unsigned size) {
  return answer(__func__, device, [&](unsigned /*gpu*/) {
    return object == kInforomPower ? Status::not_supported
                                   : give_text(object == kInforomEcc ? "7.16" : "2.1", buffer, size);
  });
}

Status nvmlDeviceGetGridLicensableFeatures_v4(Device device, GridLicences* licences) {
  return answer(__func__, device, [&](unsigned gpu) {
    const auto licensed = find_number(gpu, "vgpu_licensed");
    *licences = {.supported = licensed ? 1 : 0, .count = licensed ? 1U : 0U};
    licences->features[0].state = licensed > 0 ? 1 : 0;
  });
}

Status nvmlEventSetCreate(EventSet* events) {
  return answer(__func__, kNode, [&](unsigned /*node*/) { *events = new OpaqueEventSet; });
}

Status nvmlDeviceGetSupportedEventTypes(Device device, std::uint64_t* types) {
  return reading(__func__, device, "event_types", kEventXid | kEventDoubleBitEcc, types);
}

// As with the driver, what happened before the subscription is never delivered.
Status nvmlDeviceRegisterEvents(Device device, std::uint64_t types, EventSet events) {
  return answer(__func__, device, [&](unsigned gpu) {
    if ((types & ~(kEventXid | kEventDoubleBitEcc)) != 0) return Status::not_supported;
    const std::scoped_lock held(events->lock);
    for (unsigned& past = events->delivered[gpu]; xid_event(gpu, past);) ++past;
    return Status::success;
  });
}

Status nvmlEventSetWait_v2(EventSet events, EventData* event, unsigned milliseconds) {
  const unsigned step = is_fixed() ? milliseconds : 20;
  for (unsigned waited = 0; waited < milliseconds; waited += step) {
    if (const int status = enter(kNode, __func__); status != 0) return static_cast<Status>(status);
    if (take_event(*events, event)) return Status::success;
    std::this_thread::sleep_for(std::chrono::milliseconds(step));
  }
  return Status::timeout;
}

Status nvmlGpmQueryDeviceSupport(Device device, GpmSupport* support) {
  return reading(__func__, device, "gpm", 1, &support->supported);
}

Status nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = new OpaqueGpmSample;
  return Status::success;
}

Status nvmlGpmSampleFree(GpmSample sample) {
  delete sample;
  return Status::success;
}

Status nvmlGpmSampleGet(Device device, GpmSample sample) {
  return answer(__func__, device, [&](unsigned gpu) { *sample = {gpu, "", seconds_running()}; });
}

Status nvmlGpmMigSampleGet(Device device, unsigned instance, GpmSample sample) {
  return answer(__func__, device, [&](unsigned gpu) {
    *sample = {gpu, fmt::format("mig/{}/", instance - 1), seconds_running()};
  });
}

Status nvmlGpmMetricsGet(GpmMetrics* request) {
  const OpaqueGpmSample& later = *request->later;
  if (request->version != 1 || later.taken_at - request->earlier->taken_at <= 0.1) return Status::invalid_argument;
  for (GpmMetrics::Metric& metric : std::span(request->metrics).first(request->count)) {
    const char* key = gpm_key(metric.id);
    metric.status = key == nullptr ? Status::not_supported : give(later.gpu, later.prefix + key, 0, &metric.value);
  }
  return Status::success;
}

}  // extern "C"
}  // namespace stand_in
