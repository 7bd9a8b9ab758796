#include <sys/file.h>

#include "lab/service/folders.h"
#include "lab/service/handlers.h"
#include "lab/service/running.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {

Ruling<void> adopt_container(Call& call) {
  const Request& request = call.request;
  const auto own = find_group(call.lab, call.caller, request.group, Role::administrator);
  if (!own) return fail(own.error());
  const Group group = **own;
  if (const auto roster = take_roll(call); !roster) return fail(roster.error());
  const auto inspected =
      check_container_name(request.names.front()).and_then([&]() -> Ruling<std::optional<Inspection>> {
        return docker::inspect_reach(call.engine, request.names.front());
      });
  if (!inspected) return fail(inspected.error());
  if (!*inspected) return fail("Docker has no container '{}'", request.names.front());
  const Inspection& found = **inspected;
  call.container_ids = {found.id};
  if (found.is_in_a_pod)
    return refuse(Rule::isolation, "{} is part of a pod, which Kubernetes looks after", found.name);

  const auto shared = call.hold_grants(LOCK_SH);
  if (!shared) return fail(shared.error());
  static_cast<void>(call.inventory());  // not while the database is locked
  Claim claim{.token = random_text(kTokenLength),
              .id = found.id,
              .group = group.name,
              .name = request.new_name.empty() ? found.name : request.new_name,
              .made_by = call.caller.name,
              .made_at = unix_time_now(),
              .is_adopted = true,
              .restarts = found.restarts,
              .should_run = found.restarts && found.is_running};
  for (const PublishedPort& port : found.reach.ports) claim.host_ports.push_back(port.host_port.value_or(0));
  const auto edit = [&](Lab& lab) -> Ruling<void> {
    if (const Claim* other = claim_on(lab, found.id))
      return refuse(Rule::one_owner, "{} is {}'s already", found.name, other->group);
    return find_group(lab, call.caller, group.name, Role::administrator)
        .and_then([&](const Group* latest) { return admit(lab, *latest, found.reach, call.gpu_source()); })
        .and_then([&](const std::vector<Share>& shares) {
          claim.shares = shares;
          return add_claim(lab, claim);
        });
  };
  Lab trial = call.lab;
  if (auto fits = check_container_name(claim.name).and_then([&] { return edit(trial); }); !fits) return fits;
  const auto swappable = check_folders(call, group, folders_in(found.reach));
  if (!swappable) return fail(swappable.error());
  if (*swappable && !request.force) {
    return refuse(Rule::folder,
                  "someone other than root can swap {} for a link, in the moment between the check before a start and "
                  "Docker's mounting it. "
                  "The PI can make the container again with gpuward lab create, which has no such moment; or an "
                  "administrator can accept that with --force",
                  **swappable);
  }
  if (auto changed = call.change(edit); !changed) return changed;
  call.say("adopt", "Adopted", describe(call, claim, found.reach));
  // Docker would start it again with no check of its GPUs or folders.
  if (found.restarts && !request.dry_run) {
    if (const auto dropped = docker::drop_restart_policy(call.engine, found.id); !dropped)
      return fail("{}; an administrator must run: docker update --restart no {}", dropped.error().message, found.name);
  }
  if (found.restarts) call.say("take over", "Took over", "its restart policy, as unless-stopped");
  return {};
}

}  // namespace gpuward::lab
