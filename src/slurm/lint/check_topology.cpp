// Cores and Links in the GPU records.

#include <algorithm>

#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

std::string_view cores_key(const ConfLine& line) {
  return !line.value("Cores") && line.value("CPUs") ? "CPUs" : "Cores";
}

// The sockets of the record's GPUs, where the hardware shows them and counts sockets as slurm.conf does.
std::vector<int> real_sockets(const NodeView& node, const GresRecord& record, const CpuLayout& layout) {
  const Hardware& hardware = node.machine.hardware;
  if (!hardware.cpus || hardware.cpus->sockets != layout.sockets) return {};
  std::vector<int> sockets;
  for (const std::string& file : record.files) {
    const PlacedGpu* gpu = hardware.gpu_with_minor(minor_in_path(file));
    if (gpu != nullptr) sockets.insert(sockets.end(), gpu->sockets.begin(), gpu->sockets.end());
  }
  std::ranges::sort(sockets);
  sockets.erase(std::unique(sockets.begin(), sockets.end()), sockets.end());
  return sockets;
}

// The record with the sockets that its author meant, or with no Cores if that is unclear.
std::string corrected(const GresRecord& record, const CpuLayout& layout, const CpuSet& given,
                      std::vector<int> sockets) {
  if (sockets.empty() && !given.empty() && given.back() >= layout.cores()) sockets = layout.sockets_of(given);
  if (sockets.empty() && !given.empty() && given.back() < layout.cores())
    sockets = {given.front() / layout.cores_per_socket, given.back() / layout.cores_per_socket};
  if (sockets.empty())
    return "Take the value from gpuward slurm gres, or leave it out of every record:\n" +
           record.line->with(cores_key(*record.line), "");
  return write_line(record.line->with(cores_key(*record.line), layout.cores_of(sockets.front(), sockets.back())));
}

void check_cores(const NodeView& node, const GresRecord& record, const std::string& text, LintLog& log) {
  CpuLayout layout = cpu_layout_of(node.entry);
  if (node.cluster.is_fragment && layout.threads() == 1) {
    if (!node.machine.hardware.cpus) return log.skip("Cores", "the NodeName line gives no sockets and cores");
    layout = *node.machine.hardware.cpus;
  }
  const CpuSet cores = parse_cpu_list(replace_all(replace_all(text, "[", ""), "]", "")).value_or(CpuSet{});
  const std::vector<int> real = real_sockets(node, record, layout);
  const bool drains = node.cluster.release >= kCoresMustBeSockets;
  const auto refuse = [&](std::string_view why) {
    log.add(drains ? Severity::critical : Severity::warning, "slurm-gres-cores", *record.line,
            fmt::format("Cores={} {}. {}", text, why,
                        drains ? "Slurm drains the node" : "Jobs run now, but from Slurm 24.11 the node is drained"),
            corrected(record, layout, cores, real));
  };
  if (cores.empty()) return refuse("is no list of numbers");
  if (cores.back() >= layout.cores())
    return refuse(fmt::format("goes past the node's {}: it takes core numbers, not thread numbers",
                              counted(layout.cores(), "core")));

  std::vector<int> sockets;
  for (const int core : cores) {
    if (sockets.empty() || sockets.back() != core / layout.cores_per_socket)
      sockets.push_back(core / layout.cores_per_socket);
  }
  if (std::ssize(cores) != std::ssize(sockets) * layout.cores_per_socket)
    return refuse(
        fmt::format("is not made of whole sockets, which have {} each", counted(layout.cores_per_socket, "core")));
  if (!real.empty() && real != sockets && (node.detects() || !std::ranges::includes(real, sockets)) &&
      (node.detects() || std::ssize(sockets) < layout.sockets)) {
    log.add(node.detects() ? Severity::critical : Severity::warning, "slurm-gres-cores", *record.line,
            fmt::format("Cores={} is not where the GPUs are attached, so {}", text,
                        node.detects() ? "AutoDetect discards them" : "jobs get distant CPUs"),
            real.size() == 1 ? corrected(record, layout, cores, real) : std::string(kRegenerate));
  }
}

void check_links(const GresRecord& record, const std::string& links, std::int64_t gpus, LintLog& log) {
  const auto say = [&](std::string_view what) {
    log.warn("slurm-gres-links", *record.line, fmt::format("Links={} {}", links, what), std::string(kRegenerate));
  };
  if (!self_in_links(links)) {
    say("needs numbers with exactly one -1, for the GPU itself, so Slurm logs an error and ignores it");
  } else if (record.count > 1) {
    say(fmt::format("can describe one GPU, and the record has {}", record.count));
  } else if (std::ranges::count(links, ',') + 1 < gpus) {
    say(fmt::format("has fewer entries than the node's {} GPUs, so Slurm takes the rest as unlinked", gpus));
  }
}

// A GPU's own place in the list is its place among the records.
void suggest_self(const GresRecord& record, const std::string& links, std::size_t position, LintLog& log) {
  std::vector<std::string> entries;
  for (const std::string_view entry : split(links, ',')) entries.emplace_back(entry);
  entries.at(position) = "-1";
  log.warn("slurm-gres-links", *record.line,
           fmt::format("Links={} lacks the -1 for the GPU itself, so Slurm logs an error and ignores it", links),
           write_line(record.line->with(record.line->value("Link") ? "Link" : "Links", join(entries, ","))));
}

}  // namespace

void check_topology(const NodeView& node, const Match& gpus, LintLog& log) {
  std::int64_t total = 0;
  for (const auto& share : gpus.used) total += share.count;
  const GresRecord* without_cores = nullptr;
  bool some_have_cores = false;
  for (std::size_t position = 0; position < gpus.used.size(); ++position) {
    const GresRecord& record = *gpus.used[position].record;
    if (const Text cores = record.line->value(cores_key(*record.line))) {
      check_cores(node, record, *cores, log);
      some_have_cores = true;
    } else {
      without_cores = &record;
    }
    const Text links = record.line->value(record.line->value("Link") ? "Link" : "Links");
    if (!links) continue;
    const auto entries = split(*links, ',');
    if (!contains(*links, "-1") && total == std::ssize(gpus.used) && std::ssize(entries) == total &&
        entries[position] == "0") {
      suggest_self(record, *links, position, log);
    } else {
      check_links(record, *links, record.is_one_device ? 0 : total, log);
    }
  }
  if (some_have_cores && without_cores != nullptr && !node.detects())
    log.warn("slurm-gres-cores", *without_cores->line, "Only some GPU records have Cores, so slurmctld logs an error",
             "Give it in all of them, or in none.");
}

}  // namespace gpuward::slurm_conf
