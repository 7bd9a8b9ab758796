#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "views/fleet_views.h"

// Short lines and no tables, since a vendor's form keeps neither columns nor a fixed width.

namespace gpuward::fleet {
namespace {

constexpr std::size_t kMostFaults = 20;
constexpr std::size_t kMostTests = 10;

template <class... Args>
std::string line(fmt::format_string<Args...> format, Args&&... args) {
  return printable(fmt::format(format, std::forward<Args>(args)...)) + '\n';
}

std::string time_text(std::int64_t seconds) {
  return format_utc(seconds, "%F %T UTC");
}

std::string left_out(std::size_t count, std::size_t most, std::string_view noun) {
  return count > most ? line("And {} before those.", counted(static_cast<std::int64_t>(count - most), noun)) : "";
}

std::string code_text(const Finding& finding) {
  return finding.code ? replace_all(replace_all(*finding.code, "sxid:", "SXid "), "xid:", "Xid ") : finding.id;
}

// The most drastic; of equals an open one, and then the newest.
const FleetIncident* worst_of(const std::vector<FleetIncident>& incidents) {
  const auto worst = std::ranges::max_element(incidents, {}, [](const FleetIncident& each) {
    return std::tuple(each.finding.severity, each.finding.action, !each.cleared_at, each.opened_at);
  });
  return worst == incidents.end() ? nullptr : &*worst;
}

std::string device_text(const GpuDetail& detail) {
  const GpuProfile& gpu = detail.state.gpu;
  const auto fact = [](std::string_view label, const Text& value) {
    return line("{}: {}", label, value.value_or("not known"));
  };
  return "DEVICE\n" + fact("Model", gpu.name) + fact("Serial number", gpu.serial) + fact("UUID", gpu.uuid) +
         fact("VBIOS", gpu.vbios) + fact("Driver", detail.driver) +
         fact("Node", detail.node.value_or("none; it has left the fleet"));
}

std::string stays_text(const std::vector<Stay>& stays) {
  std::string out = stays.empty() ? "" : "\nWHERE GPUWARD HAS SEEN IT (newest first)\n";
  for (const auto& [node, gpu, arrived_at, left_at] : stays) {
    out +=
        line("{}{}{}: from {} to {}", node, gpu.index ? fmt::format(", GPU {}", *gpu.index) : "",
             gpu.pci ? ", PCI " + gpu.pci->text() : "", time_text(arrived_at), left_at ? time_text(*left_at) : "now");
  }
  return out;
}

std::string fault_text(const FleetIncident& incident) {
  const Finding& finding = incident.finding;
  std::string out = line("{}{}: {}, {}", time_text(incident.opened_at), incident.node ? " in " + *incident.node : "",
                         code_text(finding), name_of(finding.severity)) +
                    line("  {}", finding.summary);
  if (!finding.consequences.empty()) out += line("  Followed by: {}", join(finding.consequences, ", "));
  for (const auto& [source, text] : finding.evidence) out += line("  Evidence ({}): {}", source, text);
  if (!incident.cleared_at) return out + "  Still open.\n";
  return out + line("  Cleared {}{}.", time_text(*incident.cleared_at),
                    incident.cleared_by ? " by " + *incident.cleared_by : "");
}

std::string faults_text(const std::vector<FleetIncident>& incidents) {
  if (incidents.empty()) return "\nFAULTS\nNone is on record.\n";
  std::string out = "\nFAULTS (newest first)\n";
  const FleetIncident* worst = worst_of(incidents);
  std::size_t shown = 0;
  for (const FleetIncident& incident : incidents) {
    // However old, the one that the subject names is among them.
    if (shown >= kMostFaults && &incident != worst) continue;
    out += fault_text(incident);
    ++shown;
  }
  return out + left_out(incidents.size(), shown, "other fault");
}

std::string result_text(const TestResult& result) {
  const std::string_view unit = traits_of(result.kind).unit;
  std::string facts = replace_all(name_of(result.end), "-", " ");
  if (result.speed) facts += ", " + figure_text(result.speed, unit);
  if (result.speed && result.usual_speed) facts += fmt::format(" (usually {})", figure_text(result.usual_speed));
  if (result.detail) facts += "; " + *result.detail;
  const std::string link =
      result.peer ? fmt::format(" from {} to {}", result.device.label(), result.peer->label()) : "";
  std::string out = line("  {}{}: {}", name_of(result.kind), link, facts);
  for (const std::string& evidence : result.evidence) out += line("    {}", evidence);
  return out;
}

std::string tests_text(const std::vector<NodeTest>& tests) {
  if (tests.empty()) return "\nTESTS\nNone is on record.\n";
  std::string out = "\nTESTS (by gpuward test, newest first)\n";
  for (const auto& [node, run] : std::span(tests).first(std::min(tests.size(), kMostTests))) {
    out += line("{} in {}: level {}", time_text(run.started_at), node, run.level);
    for (const TestResult& result : run.results) {
      if (result.end != TestEnd::not_applicable) out += result_text(result);
    }
  }
  return out + left_out(tests.size(), kMostTests, "test");
}

std::string attachments_text(const GpuDetail& detail) {
  const std::string where = detail.node ? "on " + *detail.node : "in the node that has it";
  return "\nTO ATTACH\n" +
         line("- nvidia-bug-report.log.gz, from nvidia-bug-report.sh as root {}, if possible before a reboot", where) +
         line("- The output of: nvidia-smi -q{}", detail.state.gpu.uuid ? " -i " + *detail.state.gpu.uuid : "") +
         "- The log of NVIDIA's field diagnostic, if the vendor has supplied it\n";
}

}  // namespace

Ticket render_ticket(const GpuDetail& gpu, std::int64_t now, bool is_simulated) {
  const GpuProfile& device = gpu.state.gpu;
  const FleetIncident* worst = worst_of(gpu.incidents);
  const std::string subject =
      fmt::format("{}{}, {}: {}", is_simulated ? "[SIMULATED] " : "", device.name.value_or("GPU"),
                  device.serial ? "serial " + *device.serial : device.uuid.value_or("serial not known"),
                  worst != nullptr ? fmt::format("{} ({})", worst->finding.summary, code_text(worst->finding))
                                   : "no fault on record");
  const std::string warning =
      is_simulated ? "SIMULATED: this GPU does not exist. Do not send this to a vendor.\n\n" : "";
  return {printable(subject), warning + device_text(gpu) + stays_text(gpu.stays) + faults_text(gpu.incidents) +
                                  tests_text(gpu.tests) + attachments_text(gpu) + '\n' +
                                  line("Written by gpuward at {}.", time_text(now))};
}

}  // namespace gpuward::fleet
