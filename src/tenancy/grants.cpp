#include "tenancy/grants.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::lab {
namespace {

// Compute instances of one GPU instance share its memory.
const Group* owner_of_sibling(const Share& share, const Lab& lab, const Group& group, const std::vector<Gpu>& gpus) {
  const MigDevice* mig = mig_device_of(share, gpus);
  if (mig == nullptr || !mig->gpu_instance) return nullptr;
  for (const MigDevice& other : gpu_of(share, gpus)->mig_devices) {
    const Group* owner =
        other.uuid && other.gpu_instance == mig->gpu_instance ? owner_of({*other.uuid, share.gpu}, lab) : nullptr;
    if (owner != nullptr && owner != &group) return owner;
  }
  return nullptr;
}

}  // namespace

Ruling<std::vector<Share>> find_shares(const std::vector<std::string>& names, const std::vector<Gpu>& gpus,
                                       const Group& group) {
  std::vector<Share> shares;
  for (const std::string& list : names) {
    for (const std::string_view name : split(list, ',')) {
      const auto own = std::ranges::find(group.shares, trim(name), &Share::uuid);
      const std::vector<Share> named = own != group.shares.end() ? std::vector{*own} : shares_named(trim(name), gpus);
      if (named.empty())
        return fail("no one GPU or MIG device here is called '{}'; gpuward lab status shows their numbers and UUIDs",
                    name);
      for (const Share& share : named) add_once(shares, share);
    }
  }
  return shares;
}

Ruling<void> grant(Lab& lab, Group& group, const std::vector<Share>& shares, const std::vector<Gpu>& gpus) {
  for (const Share& share : shares) {
    for (const Group& other : lab.groups) {
      const auto taken = std::ranges::find_if(other.shares, [&](const Share& each) { return each.overlaps(share); });
      if (&other == &group || taken == other.shares.end()) continue;
      return refuse(Rule::one_owner,
                    "{} belongs to {}, and a GPU has one owner. An administrator can free it: gpuward lab revoke {} {}",
                    label_of(*taken, gpus), other.name, other.name, taken->uuid);
    }
    if (const Group* other = owner_of_sibling(share, lab, group, gpus)) {
      return refuse(Rule::one_owner,
                    "{} shares its memory with a MIG device of {}'s. An administrator can revoke that, or split the "
                    "GPU otherwise",
                    label_of(share, gpus), other->name);
    }
  }
  for (const Share& share : shares) {
    if (covers(group.shares, share)) continue;
    std::erase_if(group.shares, [&](const Share& part) { return share.covers(part); });
    group.shares.push_back(share);
  }
  return {};
}

Ruling<void> revoke(Group& group, const std::vector<Share>& shares, const std::vector<Gpu>& gpus) {
  for (const Share& share : shares) {
    if (!overlaps(group.shares, share)) return fail("{} does not have {}", group.name, label_of(share, gpus));
    if (covers(group.shares, share) && !holds(group.shares, share)) {
      return fail("{} has all of the GPU that {} is on; revoke that, and grant the devices that it keeps", group.name,
                  label_of(share, gpus));
    }
  }
  std::erase_if(group.shares, [&](const Share& own) { return covers(shares, own); });
  return {};
}

}  // namespace gpuward::lab
