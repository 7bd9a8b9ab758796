#pragma once

#include <cstdint>
#include <string>

#include "driver/nvml_abi.h"
#include "scenario.h"

namespace stand_in {

using namespace gpuward::nvml;  // NOLINT(google-build-using-namespace): the stand-in is that interface

// A handle holds the GPU's index, and above it the MIG device's index plus one.
inline Device handle_of(unsigned gpu, unsigned mig_slot = 0) {
  return reinterpret_cast<Device>(std::uintptr_t{mig_slot} << 16 | (gpu + 1));  // NOLINT(performance-no-int-to-ptr)
}
inline unsigned gpu_of(Device device) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(device) & 0xffff) - 1;
}
inline unsigned mig_slot_of(Device device) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(device) >> 16);
}

// Runs `body` unless the scenario makes the call fail. A body that returns nothing has succeeded.
Status answer(const char* call, unsigned gpu, auto body) {
  if (const int status = enter(gpu, call); status != 0) return static_cast<Status>(status);
  if constexpr (std::is_void_v<decltype(body(gpu))>) {
    body(gpu);
    return Status::success;
  } else {
    return body(gpu);
  }
}
Status answer(const char* call, Device device, auto body) {
  return answer(call, gpu_of(device), body);
}

// The scenario's value for `key`, or `otherwise`. The text "unsupported" makes the call say so.
template <class T>
Status give(unsigned gpu, std::string_view key, double otherwise, T* out, double scale = 1) {
  if (find_text(gpu, key)) return Status::not_supported;
  *out = static_cast<T>(number(gpu, key, otherwise) * scale);
  return Status::success;
}

template <class T>
Status reading(const char* call, Device device, std::string_view key, double otherwise, T* out, double scale = 1) {
  return answer(call, device, [&](unsigned gpu) { return give(gpu, key, otherwise, out, scale); });
}

inline Status give_text(const std::string& text, char* buffer, std::size_t size) {
  if (text.size() >= size) return Status::insufficient_size;
  buffer[text.copy(buffer, size)] = '\0';
  return Status::success;
}

void fill_pci_info(unsigned bus, PciInfo* info);
std::string driver_version();
double seconds_running();  // for counters that grow by themselves

// The state of a link as field 165 gives it, or nothing if the GPU has no such link.
std::optional<unsigned> link_state(unsigned gpu, unsigned link);

}  // namespace stand_in
