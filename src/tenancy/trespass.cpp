#include "tenancy/trespass.h"

#include "rules/node_view.h"
#include "tenancy/inventory.h"
#include "tenancy/roles.h"

namespace gpuward::lab {
namespace {

const Group* owner_of_place(const Lab& lab, const Gpu& gpu, const GpuProcess& process) {
  for (const MigDevice& mig : gpu.mig_devices) {
    const Group* owner =
        mig.uuid && mig.gpu_instance == process.gpu_instance ? owner_of({*mig.uuid, *gpu.uuid}, lab) : nullptr;
    if (owner != nullptr) return owner;
  }
  return gpu.mig_devices.empty() ? owner_of({*gpu.uuid, *gpu.uuid}, lab) : nullptr;
}

}  // namespace

std::optional<Trespass> find_trespass(const Lab& lab, const Gpu& gpu, const GpuProcess& process, const Occupant& who,
                                      const std::optional<Caller>& person, const Text& container_name) {
  const bool cannot_be_told = who.run.empty() || !gpu.uuid || (!gpu.mig_devices.empty() && !process.gpu_instance);
  if (cannot_be_told || who.is_system) return std::nullopt;
  const Group* owner = owner_of_place(lab, gpu, process);
  Trespass trespass{.gpu = *gpu.uuid, .owner = owner != nullptr ? Text(owner->name) : std::nullopt, .pid = process.pid};
  if (who.owner && who.owner->kind == WorkloadKind::docker) {
    const Claim* claim = claim_on(lab, who.owner->id);
    if (claim != nullptr && claim->group == trespass.owner) return std::nullopt;
    // Anyone can see the finding, and a container's name is for its group alone.
    trespass.who = claim != nullptr ? fmt::format("a container of {}'s", claim->group)
                                    : "container " + container_name.value_or(who.owner->id.substr(0, 12));
    return trespass;
  }
  // A scheduler may have the GPUs that no group has, and root may test any.
  if (who.owner ? owner == nullptr : who.uid.value_or(0) == 0) return std::nullopt;
  const bool is_pod = who.owner && who.owner->kind == WorkloadKind::pod;
  if (!is_pod && owner != nullptr && person && role_in(*owner, *person) != Role::none) return std::nullopt;
  trespass.who = is_pod ? "pod " + who.owner->id : "user " + who.user.value_or("unknown");
  return trespass;
}

Finding finding_of(const Trespass& trespass, const Gpu& gpu) {
  Finding finding =
      about_node({"lab-gpu-trespass", Severity::warning, Action::watch},
                 fmt::format("{} is {}, and is used by {}", gpu.label(),
                             trespass.owner ? *trespass.owner + "'s" : "granted to no group", trespass.who),
                 {{"NVML", fmt::format("process {}", trespass.pid)}});
  finding.uuid = gpu.uuid;
  finding.pci = gpu.pci;
  finding.subject = trespass.who;
  return finding;
}

}  // namespace gpuward::lab
