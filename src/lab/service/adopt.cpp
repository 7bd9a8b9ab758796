#include <sys/file.h>

#include "lab/service/folders.h"
#include "lab/service/handlers.h"
#include "lab/service/running.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

Ruling<Inspection> find_container(Call& call, const std::string& name) {
  if (const auto named = check_container_name(name); !named) return fail(named.error());
  auto found = docker::inspect_reach(call.engine, name);
  if (!found) return fail(found.error());
  if (!*found) return fail("Docker has no container '{}'", name);
  call.container_ids = {(*found)->id};
  if ((*found)->is_in_a_pod) return refuse(Rule::isolation, "{} is part of a pod, which Kubernetes looks after", name);
  return std::move(**found);
}

Claim claim_for(const Call& call, const Group& group, const Inspection& found) {
  Claim claim{.token = random_text(kTokenLength),
              .id = found.id,
              .group = group.name,
              .name = call.request.new_name.empty() ? found.name : call.request.new_name,
              .made_by = call.caller.name,
              .made_at = unix_time_now(),
              .is_adopted = true,
              .removes_itself = found.removes_itself,
              .restarts = found.restarts,
              .should_run = found.restarts && found.is_running};
  for (const PublishedPort& port : found.reach.ports) claim.host_ports.push_back(port.host_port.value_or(0));
  for (const Mount& mount : found.reach.mounts) {
    if (mount.is_volume) claim.volumes.push_back(mount.source);
  }
  return claim;
}

Ruling<void> check_its_folders(Call& call, const Group& group, const Inspection& found) {
  const std::vector<FolderMount> folders = folders_in(found.reach);
  const auto swappable = check_folders(call, group, folders);
  if (!swappable) return fail(swappable.error());
  if (*swappable && !call.request.force) {
    return refuse(Rule::folder,
                  "someone other than root can swap {} for a link, in the moment between the check before a start and "
                  "Docker's mounting it. "
                  "The PI can make the container again with gpuward lab create, which has no such moment; or an "
                  "administrator can accept that with --force",
                  **swappable);
  }
  if (found.can_make_devices && !std::ranges::all_of(folders, &FolderMount::read_only))
    call.warn("it can make device files in its folders, so those must be mounted with nodev as well as nosuid");
  return {};
}

// Docker would start it again with no check of its GPUs or folders.
Ruling<void> take_over_restarts(Call& call, const Inspection& found) {
  if (!found.has_restart_policy) return {};
  if (const auto dropped = call.request.dry_run ? Result<void>() : docker::drop_restart_policy(call.engine, found.id);
      !dropped)
    return fail("{}; an administrator must run: docker update --restart no {}", dropped.error().message, found.name);
  found.restarts ? call.say("take over", "Took over", "its restart policy, as unless-stopped")
                 : call.say("turn off", "Turned off", "its restarts on failure");
  return {};
}

}  // namespace

Ruling<void> adopt_container(Call& call) {
  const auto own = find_group(call.lab, call.caller, call.request.group, Role::administrator);
  if (!own) return fail(own.error());
  const Group group = **own;
  if (const auto roster = take_roll(call); !roster) return fail(roster.error());
  const auto found = find_container(call, call.request.names.front());
  if (!found) return fail(found.error());
  const auto shared = call.hold_grants(group.name, LOCK_SH);
  if (!shared) return fail(shared.error());

  Claim claim = claim_for(call, group, *found);
  const auto edit = [&](Lab& lab) -> Ruling<void> {
    if (const Claim* other = claim_on(lab, found->id))
      return refuse(Rule::one_owner, "{} is {}'s already", found->name, other->group);
    return find_group(lab, call.caller, group.name, Role::administrator)
        .and_then([&](const Group* latest) { return admit(lab, *latest, found->reach, call.gpu_source()); })
        .and_then([&](const std::vector<Share>& shares) {
          claim.shares = shares;
          return add_claim(lab, claim);
        });
  };
  // The trial also asks the driver, which is then not done while the database is locked.
  Lab trial = call.lab;
  return check_container_name(claim.name)
      .and_then([&] { return edit(trial); })
      .and_then([&] { return check_its_folders(call, group, *found); })
      .and_then([&] { return call.change(edit); })
      .and_then([&] {
        call.say("adopt", "Adopted", describe(call, claim, found->reach));
        if (claim.removes_itself) call.warn("it was run with --rm, so it goes with its files when it stops");
        return take_over_restarts(call, *found);
      });
}

}  // namespace gpuward::lab
