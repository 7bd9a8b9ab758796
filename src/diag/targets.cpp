#include "diag/targets.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "model/gpu_use.h"

namespace gpuward {
namespace {

Target target_for(const Gpu& gpu, const MigDevice* mig, bool force) {
  Target target{{gpu.uuid.value_or(""), mig != nullptr ? mig->uuid : Text(), gpu.index,
                 mig != nullptr ? mig->gpu_instance : Number()}};
  if (!gpu.answered() || !gpu.uuid) {
    target.refusal = "the driver cannot read it";
  } else if (gpu.mig_enabled == true && !target.device.mig) {
    target.refusal = "it is in MIG mode, and has no MIG device that CUDA could use";
  } else if (const Text user = describe_use(gpu, mig)) {
    target.is_shared = true;
    if (!force) target.refusal = fmt::format("it is in use by {}; --force tests it all the same", *user);
  }
  return target;
}

std::vector<Target> list_targets(const std::vector<Gpu>& gpus, bool force) {
  std::vector<Target> targets;
  for (const Gpu& gpu : gpus) {
    if (!gpu.was_read()) continue;
    if (gpu.mig_devices.empty()) targets.push_back(target_for(gpu, nullptr, force));
    for (const MigDevice& mig : gpu.mig_devices) targets.push_back(target_for(gpu, &mig, force));
  }
  return targets;
}

// Slurm numbers the devices of gres.conf in the order of their files.
Number number_of(const Gpu& gpu, const std::vector<Gpu>& gpus, const TargetChoice& choice) {
  if (!choice.by_minor || !gpu.minor) return gpu.index;
  if (!choice.minors.empty()) {
    const auto position = std::ranges::find(choice.minors, *gpu.minor);
    return position == choice.minors.end() ? Number() : position - choice.minors.begin();
  }
  return std::ranges::count_if(gpus, [&](const Gpu& other) { return other.minor && other.minor < gpu.minor; });
}

bool names(std::string_view word, const TestDevice& device, const std::vector<Gpu>& gpus, const TargetChoice& choice) {
  const Gpu& gpu = *std::ranges::find(gpus, device.index, &Gpu::index);
  if (word.starts_with("GPU-") || word.starts_with("MIG-"))
    return device.gpu.starts_with(word) || device.uuid().starts_with(word);
  if (const auto address = parse_pci_address(word)) return gpu.pci == address;
  const std::size_t dash = word.find('-');
  const Number first = parse_integer(word.substr(0, dash));
  const Number last = dash == std::string_view::npos ? first : parse_integer(word.substr(dash + 1));
  const Number number = number_of(gpu, gpus, choice);
  return first && last && first <= number && number <= last;
}

}  // namespace

Result<std::vector<Target>> choose_targets(const std::vector<Gpu>& gpus, const TargetChoice& choice) {
  std::vector<Target> targets = list_targets(gpus, choice.force);
  if (choice.list.empty() || targets.empty()) return targets;
  std::vector<TestDevice> chosen;
  for (const std::string_view item : split(choice.list, ',')) {
    const std::string_view word = trim(item);
    std::vector<std::string> named_gpus;
    for (const Target& target : targets) {
      if (!names(word, target.device, gpus, choice)) continue;
      add_once(named_gpus, target.device.gpu);
      chosen.push_back(target.device);
    }
    if (named_gpus.empty()) return fail("'{}' is not the index, UUID or PCI address of a GPU on this node", word);
    if (named_gpus.size() > 1 && word.starts_with("GPU-")) return fail("'{}' begins the UUIDs of several GPUs", word);
  }
  std::erase_if(targets, [&](const Target& target) { return !holds(chosen, target.device); });
  return targets;
}

}  // namespace gpuward
