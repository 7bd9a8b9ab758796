// A NodeName line's CPUs and memory.

#include "base/text.h"
#include "slurm/conf/gres_plan.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

void check_against_host(const NodeView& node, const CpuLayout& given, LintLog& log) {
  const Hardware& hardware = node.machine.hardware;
  const Entry& entry = node.entry;
  const std::string parameters =
      to_lower(node.cluster.conf.slurm.value("SlurmdParameters").value_or("") + entry.value("Parameters").value_or(""));
  if (contains(parameters, "config_overrides")) return;

  if (hardware.memory_mib && entry.number("RealMemory") > hardware.memory_mib &&
      !contains(parameters + to_lower(node.cluster.conf.slurm.value("SlurmctldParameters").value_or("")),
                "node_reg_mem_percent")) {
    const ConfLine& line = entry.source_of("RealMemory");
    log.broken(
        "slurm-node-size", line,
        fmt::format("RealMemory exceeds the {} MiB that the node has, so Slurm marks it invalid", *hardware.memory_mib),
        write_line(line.with("RealMemory", std::to_string(memory_to_promise(*hardware.memory_mib)))));
  }
  if (!hardware.cpus) return;
  const CpuLayout& real = *hardware.cpus;
  const bool has_too_many = given.threads() > real.threads();
  // With NUMA nodes or caches as sockets, Slurm's sockets are not the kernel's.
  const bool differs = entry.value("CoresPerSocket") && !contains(parameters, "_as_socket") &&
                       (given.sockets != real.sockets || given.cores_per_socket != real.cores_per_socket);
  if (!has_too_many && !differs) return;
  ConfLine fixed = *entry.line;
  std::erase_if(fixed.settings, [](const Setting& s) {
    return contains(" cpus procs boards sockets socketsperboard corespersocket threadspercore ",
                    ' ' + to_lower(s.key) + ' ');
  });
  log.add(has_too_many ? Severity::critical : Severity::warning, "slurm-node-size", *entry.line,
          fmt::format("The node has {} x {} x {} sockets, cores and threads, not {} x {} x {}, so {}", real.sockets,
                      real.cores_per_socket, real.threads_per_core, given.sockets, given.cores_per_socket,
                      given.threads_per_core, has_too_many ? "Slurm marks it invalid" : "slurmd logs an error"),
          write_line(fmt::format("{} {}", spell_line(fixed.settings), cpu_settings(real))));
}

}  // namespace

void check_size(const NodeView& node, LintLog& log) {
  const Entry& entry = node.entry;
  const CpuLayout given = cpu_layout_of(entry);
  const Number cpus = entry.number("CPUs");
  if (cpus && cpus != given.sockets && cpus != given.cores() && cpus != given.threads()) {
    log.warn("slurm-node-size", *entry.line,
             "CPUs is not the number of sockets, cores or threads, so Slurm logs an error and resets it",
             write_line(entry.line->with("CPUs", std::to_string(given.threads()))));
  }
  if (entry.number("MemSpecLimit") > 0 && entry.number("MemSpecLimit") >= entry.number("RealMemory").value_or(1)) {
    log.warn("slurm-node-size", entry.source_of("MemSpecLimit"),
             "MemSpecLimit is not below RealMemory, so Slurm logs an error and ignores it",
             "Set RealMemory as slurmd -C prints it.");
  }
  check_against_host(node, given, log);
}

}  // namespace gpuward::slurm_conf
