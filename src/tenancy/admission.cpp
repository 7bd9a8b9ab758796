#include "tenancy/admission.h"

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "tenancy/allowances.h"
#include "tenancy/roles.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

Ruling<void> admit_mount(const Lab& lab, const Group& group, const Mount& mount) {
  // The toolkit can be set to read the names of the mounts under this folder as a list of GPUs.
  if (contains(mount.target, "nvidia-container-devices"))
    return refuse(Rule::isolation, "a mount at {} asks NVIDIA's toolkit for GPUs. Use --gpus", mount.target);
  const Group* other = mount.is_volume && contains(mount.source, ".")
                           ? group_named(lab, mount.source.substr(0, mount.source.find('.')))
                           : nullptr;
  for (const Claim& claim : lab.claims) {
    if (mount.is_volume && claim.group != group.name && !claim.missing_since && holds(claim.volumes, mount.source))
      other = group_named(lab, claim.group);
  }
  if (other != nullptr && other->name != group.name)
    return refuse(Rule::member, "the volume {} is {}'s. Share data in a folder that an administrator allows to both",
                  mount.source, other->name);
  return {};
}

Ruling<void> admit_surroundings(const Lab& lab, const Group& group, const Reach& reach) {
  if (!reach.escapes.empty()) {
    return refuse(Rule::isolation,
                  "{} would let the container reach past the group's GPUs and folders. Nobody can allow "
                  "that in a group's container; an administrator can run one with Docker itself",
                  some_of(reach.escapes));
  }
  for (const Group& other : lab.groups) {
    if (other.network && other.network != group.network && holds(reach.networks, *other.network))
      return refuse(Rule::member, "the network {} is {}'s. An administrator can change that with gpuward lab group set",
                    *other.network, other.name);
  }
  for (const Mount& mount : reach.mounts) {
    if (auto admitted = admit_mount(lab, group, mount); !admitted) return admitted;
  }
  for (const PublishedPort& port : reach.ports) {
    if (!port.host_port)
      return refuse(Rule::port,
                    "port {} is published on whichever port Docker picks. The PI can make the container again with "
                    "gpuward lab create",
                    port.port);
    if (auto admitted = admit_port(group, *port.host_port); !admitted) return admitted;
  }
  return {};
}

tl::unexpected<Denial> refuse_gpu(const Lab& lab, const Group& group, const Share& share, const std::vector<Gpu>& gpus,
                                  std::string_view how) {
  const Group* owner = owner_of(share, lab);
  const std::string whose = owner == nullptr            ? "nobody's"
                            : owner->name == group.name ? "only in part its own"
                                                        : owner->name + "'s";
  return refuse(Rule::grant,
                "{}{} is not granted to {}: it is {}. An administrator can change that with gpuward lab grant", how,
                label_of(share, gpus), group.name, whose);
}

Ruling<void> admit_gpu(const Lab& lab, const Group& group, const std::string& name, std::string_view how,
                       const GpuSource& source, std::vector<Share>& shares) {
  if (const auto own = std::ranges::find(group.shares, name, &Share::uuid); own != group.shares.end()) {
    add_once(shares, *own);
    return {};
  }
  if (name == "all") {
    return refuse(
        Rule::grant,
        "{}the container sees all GPUs, whoever they are granted to. The PI can make it again with gpuward lab create",
        how);
  }
  const auto inventory = source();
  if (!inventory) return fail(inventory.error());
  const std::vector<Gpu>& gpus = (*inventory)->report.gpus;
  const std::vector<Share> named = shares_named(name, gpus);
  if (named.empty())
    return refuse(Rule::grant, "{}'{}' is no GPU of this server. gpuward lab status shows those of {}", how, name,
                  group.name);
  if (!covers(group.shares, named.front())) return refuse_gpu(lab, group, named.front(), gpus, how);
  add_once(shares, named.front());
  return {};
}

Result<std::string> name_of_minor(std::int64_t minor, const GpuSource& source) {
  return source().map(
      [&](const Inventory* inventory) { return shares_reached({}, {minor}, inventory->report.gpus).front().uuid; });
}

}  // namespace

Ruling<std::vector<Share>> admit(const Lab& lab, const Group& group, const Reach& reach, const GpuSource& gpus) {
  if (const auto admitted = admit_surroundings(lab, group, reach); !admitted) return fail(admitted.error());
  std::vector<std::pair<std::string, std::string>> names;  // each with how it came by it
  for (const std::string& name : reach.gpu_names) names.emplace_back(name, "");
  for (const std::string& name : reach.gpu_names_by_variable)
    names.emplace_back(name, fmt::format("by {}, ", kVisibleDevices));
  for (const std::int64_t minor : reach.gpu_minors) {
    const auto name = name_of_minor(minor, gpus);
    if (!name) return fail(name.error());
    names.emplace_back(*name, fmt::format("as /dev/nvidia{}, ", minor));
  }
  std::vector<Share> shares;
  for (const auto& [name, how] : names) {
    if (const auto admitted = admit_gpu(lab, group, name, how, gpus, shares); !admitted) return fail(admitted.error());
  }
  return shares;
}

bool hands_out_devices(std::string_view variable) {
  constexpr auto kVariables = std::to_array<std::string_view>(
      {kVisibleDevices, "NVIDIA_MIG_CONFIG_DEVICES", "NVIDIA_MIG_MONITOR_DEVICES", "NVIDIA_IMEX_CHANNELS", "NVIDIA_GDS",
       "NVIDIA_MOFED", "NVIDIA_NVSWITCH", "NVIDIA_GDRCOPY"});
  return holds(kVariables, variable) || variable.starts_with("DOCKER_RESOURCE_");
}

void add_environment(const std::vector<std::string>& environment, const std::vector<std::string>& of_the_image,
                     Reach& reach) {
  const bool has_request = !reach.gpu_names.empty();
  bool is_set = false;
  bool is_old_cuda_image = false;
  for (const std::string& setting : environment) {
    const std::string variable = setting.substr(0, setting.find('='));
    const auto value = after(setting, "=");
    is_old_cuda_image = is_old_cuda_image || (variable == "CUDA_VERSION" && value);
    if (!value || !hands_out_devices(variable)) continue;
    if (variable != kVisibleDevices) {
      if (!value->empty() && value != "disabled") reach.escapes.push_back("--env " + variable);
      continue;
    }
    is_set = true;
    reach.variable_is_the_images = holds(of_the_image, setting);
    if (has_request && reach.variable_is_the_images) continue;
    for (const std::string_view name : split(*value, ',')) {
      if (!trim(name).empty() && name != "none" && name != "void") reach.gpu_names_by_variable.emplace_back(trim(name));
    }
  }
  // The toolkit gives every GPU to an image from before the variable, which it knows by these.
  const auto is_requirement = [](const std::string& setting) { return setting.starts_with("NVIDIA_REQUIRE_CUDA="); };
  if (!is_set && !has_request && is_old_cuda_image && std::ranges::none_of(environment, is_requirement)) {
    reach.gpu_names_by_variable = {"all"};
    reach.variable_is_the_images = true;
  }
}

}  // namespace gpuward::lab
