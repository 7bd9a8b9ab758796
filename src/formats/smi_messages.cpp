// What nvidia-smi prints when it cannot do its job.

#include <algorithm>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"

namespace gpuward {
namespace {

using Outcome = DriverAccess::Outcome;

struct Complaint {
  std::string_view opening;
  Outcome outcome;
};

// The first match wins.
constexpr auto kComplaints = std::to_array<Complaint>({
    {"Failed to initialize NVML: Driver/library version mismatch", Outcome::version_mismatch},
    {"Failed to initialize NVML: Driver Not Loaded", Outcome::not_loaded},
    {"Failed to initialize NVML: Insufficient Permissions", Outcome::denied},
    {"Failed to initialize NVML: GPU access blocked", Outcome::denied},
    {"Failed to initialize NVML", Outcome::failed},
    {"NVIDIA-SMI has failed because it couldn", Outcome::not_loaded},
    {"NVIDIA-SMI has failed because you", Outcome::denied},
    {"NVIDIA-SMI couldn", Outcome::no_library},
    {"No devices were found", Outcome::no_devices},
    {"No devices found.", Outcome::no_devices},
});

// "0000:3B:00.0: Unknown Error", "3: 0000:3B:00.0: GPU is lost. ...", "3: Unknown Error"
Gpu parse_missing_handle(std::string_view text, const Evidence& evidence) {
  Gpu gpu{.source = evidence.source};
  take_spaces(text);
  gpu.pci = take_pci_address(text);
  if (!gpu.pci) {
    gpu.index = take_unsigned(text);
    take(text, ": ");
    gpu.pci = take_pci_address(text);
  }
  take(text, ":");
  text = trim(text);
  if (!note_smi_trouble(gpu, text)) {
    gpu.trouble = contains(text, "Permissions") || contains(text, "blocked") ? GpuTrouble::denied
                  : contains(text, "external power")                         ? GpuTrouble::power_fault
                  : contains(text, "interrupt")                              ? GpuTrouble::irq_fault
                                                                             : GpuTrouble::unknown_error;
  }
  gpu.trouble_detail = evidence.text;
  return gpu;
}

}  // namespace

bool read_smi_message(const Line& line, Contents& contents) {
  std::string_view text = trim(line.text);
  const auto evidence = [&] { return quote_line(contents.file, line.number, line.text); };
  const auto* complaint =
      std::ranges::find_if(kComplaints, [&](const Complaint& row) { return text.starts_with(row.opening); });

  if (complaint != kComplaints.end()) {
    contents.add_listing({.driver_access = DriverAccess{complaint->outcome, evidence()}});
  } else if (take(text, "NVML library version: ")) {
    contents.add_listing({.library_version = take_version(text)});
  } else if (take(text, "Unable to determine the device handle for GPU") ||
             take(text, "Unable to determine the device handle for gpu")) {
    contents.add_listing({.gpus = {parse_missing_handle(text, evidence())}});
  } else if (take(text, "WARNING: infoROM is corrupted at gpu ")) {
    contents.add_listing(
        {.gpus = {{.source = evidence().source, .pci = take_pci_address(text), .inforom_corrupt = true}}});
  } else {
    return false;
  }
  return true;
}

}  // namespace gpuward
