#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/host_layout.h"
#include "formats/smi_topology.h"
#include "model/merge.h"
#include "sources/hardware.h"
#include "sources/saved_files.h"

namespace gpuward {
namespace {

// -L has a MIG device's profile and -q has its instance numbers, so neither list may replace the other.
void complete_mig_devices(Gpu& gpu, const Gpu& other) {
  for (MigDevice& device : gpu.mig_devices) {
    const auto same = std::ranges::find(other.mig_devices, device.index, &MigDevice::index);
    if (!device.index || same == other.mig_devices.end()) continue;
    if (!device.profile) device.profile = same->profile;
    if (!device.gpu_instance) device.gpu_instance = same->gpu_instance;
    if (!device.compute_instance) device.compute_instance = same->compute_instance;
  }
}

Result<Snapshot> as_one_node(const std::vector<Snapshot>& parts) {
  Snapshot node;
  for (const Snapshot& part : parts) {
    if (part.gpus.empty()) continue;
    if (contradict(node, part))
      return fail("{} and {} are about different nodes; give one node's files", node.origin, part.origin);
    merge_node(node, part, Prefer::existing);
  }
  for (const Snapshot& part : parts) {
    for (const Gpu& gpu : part.gpus) {
      if (const auto same = find_same_gpu(node.gpus, gpu)) complete_mig_devices(node.gpus[*same], gpu);
    }
  }
  if (node.gpu_count > std::ssize(node.gpus)) {
    return fail("{} shows {} of the node's {} GPUs; save it again without -i", node.origin, node.gpus.size(),
                node.gpu_count.value_or(0));
  }
  const auto all_have = [&](auto field) {
    return std::ranges::all_of(node.gpus, [&](const Gpu& gpu) { return (gpu.*field).has_value(); });
  };
  for (const Gpu& gpu : node.gpus) {
    if (gpu.index >= std::ssize(node.gpus))
      return fail("{} shows {} but not all before it; save it again without -i", node.origin, gpu.label());
  }
  // nvidia-smi's index is the PCI order too.
  if (all_have(&Gpu::pci)) {
    std::ranges::stable_sort(node.gpus, {}, &Gpu::pci);
  } else if (all_have(&Gpu::index)) {
    std::ranges::stable_sort(node.gpus, {}, &Gpu::index);
  }
  return node;
}

void place_gpus(Hardware& hardware, const SmiTopology& topology) {
  for (std::size_t i = 0; i < hardware.gpus.size(); ++i) {
    PlacedGpu& placed = hardware.gpus[i];
    if (hardware.cpus) placed.sockets = hardware.cpus->sockets_of(topology.gpus[i].cpus);
    for (std::size_t j = 0; j < hardware.gpus.size(); ++j) placed.nvlinks.push_back(topology.nvlinks_between(i, j));
  }
}

}  // namespace

Result<Hardware> read_saved_hardware(std::span<const std::string> paths) {
  SmiTopologyReader matrix;
  HostLayoutReader host;
  std::set<std::string> host_files;
  SavedInput input{.on_text = [&](const std::string& file, std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      matrix.read(line);
      if (host.read(line)) host_files.insert(file);
    }
  }};
  for (const std::string& path : paths) read_path(path, input);
  for (const auto& [what, why] : input.unreadable) {
    if (!host_files.contains(what) || !why.starts_with("not recognised")) return fail("{}: {}", what, why);
  }
  const auto topology = matrix.finish();
  if (!topology) return fail(topology.error());
  auto node = as_one_node(input.parts);
  if (!node) return fail(node.error());

  Hardware hardware{.host = node->host};
  host.add_to(hardware);
  for (Gpu& gpu : node->gpus) hardware.gpus.push_back({.gpu = std::move(gpu)});
  if (const std::optional<SmiTopology>& found = *topology) {
    if (found->gpus.size() != hardware.gpus.size()) {
      return fail("nvidia-smi topo -m shows {}, and the other files {}; give one node's files",
                  counted(std::ssize(found->gpus), "GPU"), hardware.gpus.size());
    }
    place_gpus(hardware, *found);
  }
  return hardware;
}

}  // namespace gpuward
