#include "formats/bug_report.h"

#include <algorithm>

#include "base/text.h"
#include "formats/driver_files.h"
#include "model/merge.h"

namespace gpuward {

using Standing = BootLog::Standing;

bool BugReport::is_first_line(std::string_view text) {
  return text.starts_with("Start of NVIDIA bug report log file");
}

BugReport::Route BugReport::route(const Line& line) {
  std::string_view text = trim(line.text);
  if (text.starts_with("____________________")) {
    section_ = Section::heading;
  } else if (text.empty()) {
    return section_ == Section::documents ? Route::documents : Route::nowhere;
  } else if (section_ == Section::heading) {
    open_section(text);
  } else if (section_ == Section::preamble) {
    if (take(text, "uname: ") && !take_word(text).empty()) node_.host = take_word(text);
    if (take(text, "Date: ")) node_.taken_at = parse_local_time(text);
  } else if (section_ == Section::kernel_logs) {
    return open_kernel_log(text) ? Route::nowhere : Route::log;
  } else if (section_ == Section::log) {
    return Route::log;
  } else if (section_ == Section::documents) {
    return Route::documents;
  } else if (section_ == Section::lspci) {
    read_lspci(line);
  } else if (section_ == Section::driver_version) {
    if (Text version = parse_driver_version_file(text)) node_.driver_version = version;
  } else if (section_ == Section::gpu_information) {
    read_gpu_information(text);
  }
  return Route::nowhere;
}

void BugReport::open_section(std::string_view heading) {
  const bool is_driver_file = heading.starts_with("*** /proc/driver/nvidia/");
  section_ = Section::ignored;
  if (heading.starts_with("End of NVIDIA bug report")) {
    section_ = Section::end;
  } else if (heading.starts_with("Scanning kernel log files") || open_kernel_log(heading)) {
    section_ = Section::kernel_logs;
  } else if (heading == "dmesg:" || contains(heading, "fabricmanager")) {
    log_.start_section(heading == "dmesg:" || contains(heading, "systemctl") ? Standing::current : Standing::unknown);
    section_ = Section::log;
  } else if (contains(heading, "nvidia-smi") || contains(heading, "NVSMI LOG")) {
    section_ = Section::documents;
  } else if (heading.ends_with("lspci -nn")) {
    section_ = Section::lspci;
  } else if (is_driver_file && heading.ends_with("/version")) {
    section_ = Section::driver_version;
  } else if (is_driver_file && heading.ends_with("/information")) {
    std::string_view address = after(heading, "/gpus/").value_or("");
    described_gpu_ = take_pci_address(address);
    section_ = Section::gpu_information;
  }
}

// "/var/log/kern.log:", "journalctl -b -1:"
bool BugReport::open_kernel_log(std::string_view heading) {
  if (!heading.ends_with(':')) return false;
  if (take(heading, "journalctl -b -") && heading.size() <= 3) {
    log_.start_section(heading == "0:" ? Standing::current : Standing::earlier);
    return true;
  }
  if (!heading.starts_with("/var/log/") || contains(heading, " ")) return false;
  log_.start_section(Standing::unknown);
  return true;
}

// "0001:00:00.0 3D controller [0302]: NVIDIA Corporation GA100 [A100 SXM4 80GB] [10de:20b2] (rev a1)"
void BugReport::read_lspci(const Line& line) {
  std::string_view text = line.text;
  const auto address = take_pci_address(text);
  if (!address) return;
  if (!node_.bus) node_.bus.emplace();
  std::string_view device_id = after(text, "[10de:").value_or("");
  std::string_view pci_class = after(text, " [").value_or("");
  const auto kind = bus_device_kind(take_unsigned(pci_class, 16).value_or(0));
  if (device_id.empty() || !kind || node_.bus->size() == kMostGpus) return;
  node_.bus->push_back({.source = contents_.place(line.number),
                        .pci = *address,
                        .kind = *kind,
                        .device_id = take_unsigned(device_id, 16),
                        .unresponsive = contains(text, "(rev ff)")});
}

void BugReport::read_gpu_information(std::string_view text) {
  if (!described_gpu_ || node_.gpus.size() == kMostGpus) return;
  if (node_.gpus.empty() || node_.gpus.back().pci != described_gpu_) node_.gpus.push_back({.pci = described_gpu_});
  const bool excluded = read_gpu_information_line(text, node_.gpus.back());
  if (!node_.bus) return;
  // This file exists only for GPUs that the driver holds, and the report has no other word on who holds what.
  for (BusDevice& device : *node_.bus) {
    if (device.pci != described_gpu_) continue;
    device.driver = "nvidia";
    if (excluded) device.withheld = true;
  }
}

void BugReport::finish(std::size_t last_line) {
  if (!has_ended()) contents_.add_problem(last_line, "the bug report is cut off: it has no closing line");
  log_.finish();
  log_.start_section(Standing::unknown);

  // A renamed host logs under both names, and all of it is still this one machine.
  Snapshot whole{.host = node_.host, .origin = contents_.file, .readings_follow_log = true};
  const auto first = contents_.parts.begin() + static_cast<std::ptrdiff_t>(first_part_);
  for (auto part = first; part != contents_.parts.end(); ++part) merge_node(whole, std::move(*part), Prefer::worse);
  contents_.parts.erase(first, contents_.parts.end());
  merge_node(whole, std::move(node_), Prefer::worse);
  contents_.parts.push_back(std::move(whole));
}

}  // namespace gpuward
