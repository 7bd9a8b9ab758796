#include "formats/host_layout.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostEntries = 16'384;
constexpr std::size_t kMostNumaNodes = 256;

std::vector<std::string_view> cells_of(std::string_view line) {
  return contains(line, ",") ? split(line, ',') : split_words(line);
}

}  // namespace

bool HostLayoutReader::read(std::string_view line) {
  line = trim(line);
  if (read_cpu_table(line) || read_lscpu(line) || read_slurmd(line)) return true;
  if (take(line, "MemTotal:")) {
    if (const Number kib = parse_integer(take_word(line))) memory_mib_ = *kib / 1024;
    return true;
  }
  const std::string_view name = take_word(line);
  if (!name.starts_with("gpu") || !name.ends_with("/access")) return false;
  const Number minor = parse_integer(line);
  if (minor && *minor >= 0 && mig_minors_.size() < kMostEntries) mig_minors_[std::string(name)] = *minor;
  return true;
}

bool HostLayoutReader::read_lscpu(std::string_view line) {
  if (take(line, "Socket(s):")) {
    sockets_ = parse_integer(line);
  } else if (take(line, "Core(s) per socket:")) {
    cores_per_socket_ = parse_integer(line);
  } else if (take(line, "Thread(s) per core:")) {
    threads_per_core_ = parse_integer(line);
  } else if (take(line, "NUMA node")) {
    // On POWER and Grace the GPUs' memory makes nodes without CPUs.
    const Number node = take_unsigned(line);
    const auto cpus = take(line, " CPU(s):") ? parse_cpu_list(line) : std::nullopt;
    if (node && cpus && numa_cpus_.size() < kMostNumaNodes) numa_cpus_[*node] = *cpus;
  } else {
    return false;
  }
  return true;
}

bool HostLayoutReader::read_cpu_table(std::string_view line) {
  if (line.starts_with("# CPU,") || (line.starts_with("CPU ") && contains(line, " SOCKET"))) {
    take(line, "# ");
    columns_.clear();
    places_.clear();
    for (const std::string_view name : cells_of(line)) columns_.push_back(to_lower(name));
    return true;
  }
  if (columns_.empty()) return false;
  const auto cells = cells_of(line);
  const auto cell = [&](std::string_view name) {
    const auto column = std::ranges::find(columns_, name) - columns_.begin();
    return column < std::min(std::ssize(cells), std::ssize(columns_)) ? parse_integer(cells[column]) : std::nullopt;
  };
  const Number cpu = cell("cpu");
  const Number package = cell("socket");
  const Number core = cell("core");
  if (!cpu || *cpu < 0 || *cpu >= kMostCpus || places_.size() == kMostEntries) {
    columns_.clear();
    return false;
  }
  if (package && core) places_.push_back({static_cast<int>(*cpu), *package, *core});  // an offline CPU has neither
  return true;
}

bool HostLayoutReader::read_slurmd(std::string_view line) {
  if (!line.starts_with("NodeName=") || !contains(line, "CoresPerSocket=")) return false;
  const auto value = [&](std::string_view key) {
    std::string_view rest = after(line, key).value_or("");
    return take_word(rest);
  };
  host_ = value("NodeName=");
  cores_per_socket_ = parse_integer(value(" CoresPerSocket="));
  threads_per_core_ = parse_integer(value(" ThreadsPerCore="));
  memory_mib_ = parse_integer(value(" RealMemory="));
  const auto boards =
      make_cpu_layout(parse_integer(value(" Boards=")).value_or(1), parse_integer(value(" SocketsPerBoard=")), 1);
  sockets_ = boards ? Number(boards->cores()) : parse_integer(value(" Sockets="));
  return true;
}

std::vector<CpuSet> HostLayoutReader::sockets_from_numa(const CpuLayout& layout) const {
  // With several nodes to a socket, lscpu does not say which; CpuLayout::sockets_of then goes by their shape.
  std::vector<CpuSet> sockets;
  for (const auto& [id, cpus] : numa_cpus_) sockets.push_back(cpus);
  std::ranges::sort(sockets);
  return std::ssize(sockets) == layout.sockets ? sockets : std::vector<CpuSet>{};
}

void HostLayoutReader::add_to(Hardware& hardware) const {
  // A table that was cut off would pass for a smaller machine, so the summary overrules one that differs from it.
  const auto listed = layout_from_places(places_);
  auto summary = make_cpu_layout(sockets_, cores_per_socket_, threads_per_core_);
  if (summary) summary->socket_cpus = sockets_from_numa(*summary);
  hardware.cpus = listed && (!summary || summary->threads() == listed->threads()) ? listed : summary;
  hardware.memory_mib = memory_mib_ > 0 ? memory_mib_ : std::nullopt;
  hardware.mig_minors = mig_minors_;
  if (!hardware.host) hardware.host = host_;
}

}  // namespace gpuward
