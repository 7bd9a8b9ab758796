#include "driver/nvml_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <unordered_map>

#include "base/text.h"
#include "driver/driver_root.h"

namespace gpuward::nvml {
namespace {

struct StatusRow {
  Status status;
  std::string_view text;
  bool absent = false;
};

constexpr auto kStatuses = std::to_array<StatusRow>({
    {Status::success, "success"},
    {Status::uninitialized, "not initialised"},
    {Status::invalid_argument, "invalid argument", true},
    {Status::not_supported, "not supported", true},
    {Status::no_permission, "no permission"},
    {Status::not_found, "not found", true},
    {Status::insufficient_size, "buffer too small"},
    {Status::insufficient_power, "insufficient external power"},
    {Status::driver_not_loaded, "driver not loaded"},
    {Status::timeout, "timed out"},
    {Status::irq_issue, "interrupt problem"},
    {Status::library_not_found, "library not found"},
    {Status::function_not_found, "function not found", true},
    {Status::corrupted_inforom, "InfoROM is corrupted"},
    {Status::gpu_is_lost, "GPU is lost"},
    {Status::reset_required, "GPU requires reset"},
    {Status::operating_system, "blocked by the operating system"},
    {Status::version_mismatch, "driver and library versions differ"},
    {Status::in_use, "in use"},
    {Status::no_data, "no data", true},
    {Status::vgpu_ecc_not_supported, "not supported with ECC on a vGPU", true},
    {Status::insufficient_resources, "insufficient resources"},
    {Status::struct_version_mismatch, "structure version not supported", true},
    {Status::deprecated, "deprecated", true},
    {Status::not_ready, "not ready"},
    {Status::gpu_not_found, "no GPU found"},
    {Status::unknown, "unknown error"},
});

}  // namespace

Result<Library> Library::open(CallTrace& trace) {
  trace = "dlopen";
  // The unversioned name can be the toolkit's link stub.
  void* handle = load_driver_library("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return fail("{}", ::dlerror());
  return Library(handle, trace);
}

// dlsym takes the loader's lock, and costs more than many of the calls do.
void* Library::find(const char* name) const {
  thread_local std::unordered_map<const char*, void*> found;
  const auto [entry, is_new] = found.try_emplace(name);
  if (is_new) entry->second = ::dlsym(handle_, name);
  return entry->second;
}

Text Library::version() const {
  link_map* loaded = nullptr;
  std::array<char, PATH_MAX> path{};
  if (::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0 ||
      ::realpath(loaded->l_name, path.data()) == nullptr) {
    return std::nullopt;
  }
  std::string_view suffix = after(split(path.data(), '/').back(), ".so.").value_or("");
  return take_version(suffix);
}

std::string describe(Status status) {
  const auto* row = std::ranges::find(kStatuses, status, &StatusRow::status);
  return fmt::format("{} ({})", row == kStatuses.end() ? "error" : row->text, static_cast<int>(status));
}

bool means_absent(Status status) {
  const auto* row = std::ranges::find(kStatuses, status, &StatusRow::status);
  return row != kStatuses.end() && row->absent;
}

}  // namespace gpuward::nvml
