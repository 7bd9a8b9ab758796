#include "model/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace gpuward {
namespace {

// The kernel numbers a core's threads side by side (POWER, virtual machines), or all the first threads and then all
// the second (x86). The shape of a NUMA node's CPUs shows which.
std::optional<int> socket_by_shape(const CpuLayout& layout, const CpuSet& cpus) {
  const int size = static_cast<int>(cpus.size());
  const int per_socket = layout.cores_per_socket * layout.threads_per_core;
  if (size == per_socket && cpus.front() == 0) return 0;
  if (size == per_socket && layout.sockets == 2) return 1;
  if (size < 2 || size % layout.threads_per_core != 0 || cpus.back() >= layout.threads()) return std::nullopt;

  const auto within_one = [&](int first, int last, int width) {
    return first / width == last / width ? std::optional(first / width) : std::nullopt;
  };
  if (cpus.back() - cpus.front() + 1 == size) return within_one(cpus.front(), cpus.back(), per_socket);
  const int run = size / layout.threads_per_core;
  for (int i = 0; i < size; ++i) {
    if (cpus[i] != cpus.front() + i % run + i / run * layout.cores()) return std::nullopt;
  }
  return within_one(cpus.front(), cpus[run - 1], layout.cores_per_socket);
}

}  // namespace

std::optional<CpuSet> parse_cpu_list(std::string_view text) {
  CpuSet cpus;
  text = trim(text);
  do {
    const Number first = take_unsigned(text);
    const Number last = take(text, "-") ? take_unsigned(text) : first;
    if (!first || !last || *last < *first || *last >= kMostCpus || std::ssize(cpus) > kMostCpus) return std::nullopt;
    for (auto cpu = static_cast<int>(*first); cpu <= *last; ++cpu) cpus.push_back(cpu);
  } while (take(text, ","));
  if (!text.empty()) return std::nullopt;
  std::ranges::sort(cpus);
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  return cpus;
}

std::vector<int> CpuLayout::sockets_of(const CpuSet& cpus) const {
  if (cpus.empty()) return {};
  std::vector<int> found;
  for (int socket = 0; socket < sockets; ++socket) {
    const auto is_here = [&](int cpu) { return std::ranges::binary_search(socket_cpus[socket], cpu); };
    if (socket_cpus.empty() ? sockets == 1 || std::ssize(cpus) == threads() : std::ranges::any_of(cpus, is_here))
      found.push_back(socket);
  }
  if (!found.empty() || !socket_cpus.empty()) return found;
  const auto socket = socket_by_shape(*this, cpus);
  return socket ? std::vector{*socket} : found;
}

std::string CpuLayout::cores_of(int first_socket, int last_socket) const {
  const int first = first_socket * cores_per_socket;
  const int last = (last_socket + 1) * cores_per_socket - 1;
  return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

std::optional<CpuLayout> make_cpu_layout(Number sockets, Number cores_per_socket, Number threads_per_core) {
  std::int64_t product = 1;
  for (const Number factor : {sockets, cores_per_socket, threads_per_core}) {
    if (factor < 1 || factor > kMostCpus) return std::nullopt;
    product *= factor.value_or(1);
  }
  if (product > kMostCpus) return std::nullopt;
  const auto narrow = [](Number value) { return static_cast<int>(value.value_or(1)); };
  return CpuLayout{narrow(sockets), narrow(cores_per_socket), narrow(threads_per_core)};
}

std::optional<CpuLayout> layout_from_places(std::vector<CpuPlace> places) {
  // hwloc orders sockets by their lowest CPU, whatever their ids.
  std::ranges::sort(places, {}, &CpuPlace::cpu);
  std::map<std::int64_t, std::size_t> socket_of_package;
  std::vector<CpuSet> cpus;
  std::vector<std::set<std::int64_t>> cores;
  for (const CpuPlace& place : places) {
    const std::size_t socket = socket_of_package.emplace(place.package, cpus.size()).first->second;
    cpus.resize(socket_of_package.size());
    cores.resize(socket_of_package.size());
    cpus[socket].push_back(place.cpu);
    cores[socket].insert(place.core);
  }
  if (cpus.empty() || cpus[0].size() % cores[0].size() != 0) return std::nullopt;
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    if (cpus[i].size() != cpus[0].size() || cores[i].size() != cores[0].size()) return std::nullopt;
  }
  auto layout = make_cpu_layout(std::ssize(cpus), std::ssize(cores[0]), std::ssize(cpus[0]) / std::ssize(cores[0]));
  if (layout) layout->socket_cpus = std::move(cpus);
  return layout;
}

bool Hardware::knows_minors() const {
  return !gpus.empty() && std::ranges::all_of(gpus, [](const PlacedGpu& each) { return each.gpu.minor.has_value(); });
}

const PlacedGpu* Hardware::gpu_with_minor(Number minor) const {
  const auto found = std::ranges::find_if(gpus, [&](const PlacedGpu& each) { return each.gpu.minor == minor; });
  return minor && found != gpus.end() ? &*found : nullptr;
}

int nvlinks_between(const Gpu& from, const Gpu& to) {
  const auto to_switches = [](const Gpu& gpu) {
    return std::ranges::count_if(gpu.nvlinks, [](const NvLink& l) { return l.up == true && l.peer_is_switch == true; });
  };
  const auto direct =
      std::ranges::count_if(from.nvlinks, [&](const NvLink& l) { return l.up == true && l.peer && l.peer == to.pci; });
  return static_cast<int>(direct + std::min(to_switches(from), to_switches(to)));
}

Number minor_in_path(std::string_view path) {
  const Number minor = take(path, "/dev/nvidia") ? take_unsigned(path) : std::nullopt;
  return path.empty() ? minor : std::nullopt;
}

}  // namespace gpuward
