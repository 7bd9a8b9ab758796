#include "lab/service/running.h"

#include <sys/file.h>

#include "base/text.h"
#include "lab/service/folders.h"
#include "lab/service/handlers.h"
#include "tenancy/blueprint.h"

namespace gpuward::lab {
namespace {

Ruling<std::vector<Share>> admit_target(Call& call, const Target& target) {
  const Group* group = group_named(call.lab, target.claim.group);
  if (group == nullptr) return fail("{} has been removed", target.claim.group);
  const Group own = *group;
  auto shares = admit(call.lab, own, target.found.reach, call.gpu_source());
  if (const auto admitted = shares ? admit_folders(call, own, target) : Ruling<void>(); !admitted)
    return fail(admitted.error());
  return shares;
}

// All the names are found before anything is done to any.
Ruling<void> for_each_target(Call& call, Role needed, const std::function<Ruling<void>(const Target&)>& act) {
  constexpr std::int64_t kLongestGrace = 3600;
  if (const Number grace = call.request.stop_seconds; grace && (grace < 0 || grace > kLongestGrace))
    return refuse(Rule::usage, "--time takes from 0 to {} seconds", kLongestGrace);
  std::vector<Target> targets;
  for (const std::string& name : call.request.names) {
    auto target = find_target(call, name, needed);
    if (!target) return fail(target.error());
    targets.push_back(std::move(*target));
  }
  for (const Target& target : targets) {
    if (auto acted = act(target); !acted) return acted;
  }
  return {};
}

}  // namespace

std::vector<FolderMount> folders_in(const Reach& reach) {
  std::vector<FolderMount> folders;
  for (const Mount& mount : reach.mounts) {
    if (!mount.is_volume) folders.push_back({mount.source, mount.target, mount.read_only});
  }
  return folders;
}

Ruling<void> admit_folders(Call& call, const Group& group, const Target& target) {
  if (!target.claim.is_adopted) return pin_folders(call, group, target.claim);
  return check_folders(call, group, folders_in(target.found.reach)).map([](const Text& /*swappable*/) {});
}

Ruling<void> start_claimed(Call& call, const Target& target) {
  const Claim& claim = target.claim;
  const auto shared = call.hold_grants(claim.group, LOCK_SH);
  if (!shared) return fail(shared.error());
  if (auto read = call.read_lab(); !read) return read;
  const auto shares = admit_target(call, target);
  if (!shares) return fail(shares.error());
  if (call.request.dry_run) return {};
  const Claim* latest = claim_on(call.lab, target.found.id);
  if (latest == nullptr) return fail("{} has been removed", claim.name);
  if (call.channel == nullptr && !latest->should_run) return fail("{} has been stopped meanwhile", claim.name);
  if (latest->shares != *shares || latest->should_run != latest->restarts) {
    const auto edit = [&](Claim& stored) {
      stored.shares = *shares;
      stored.should_run = stored.restarts;
    };
    if (auto changed = call.change_claim(claim, edit); !changed) return changed;
  }
  if (const auto started = docker::start(call.engine, target.found.id); !started)
    return fail("cannot start {}: {}", claim.name, started.error().message);
  return {};
}

Ruling<void> stop_claimed(Call& call, const Claim& claim) {
  if (call.request.dry_run) return {};
  if (claim.should_run && call.request.verb != Verb::restart) {
    if (auto changed = call.change_claim(claim, [](Claim& stored) { stored.should_run = false; }); !changed)
      return changed;
  }
  if (const auto stopped = docker::stop(call.engine, claim.id.value(), call.request.stop_seconds); !stopped)
    return fail("cannot stop {}: {}", claim.name, stopped.error().message);
  return {};
}

Desktop desktop_of(const Target& target) {
  Desktop desktop{.container = target.claim.name, .resolution = target.claim.desktop.value_or("")};
  for (std::string_view setting : target.found.environment) {
    if (take(setting, kPasswordVariable) && take(setting, "=")) desktop.password = setting;
  }
  std::ranges::copy_if(target.found.reach.ports, std::back_inserter(desktop.ports), [](const PublishedPort& port) {
    return is_vnc_port(port.port) || port.port == kDesktopsHttpPort;
  });
  return desktop;
}

Ruling<void> start_containers(Call& call) {
  return for_each_target(call, Role::member, [&](const Target& target) -> Ruling<void> {
    if (!target.found.is_running)
      return start_claimed(call, target).map([&] { call.say("start", "Started", target.claim.name); });
    call.answer.done.push_back(target.claim.name + " is running already.");
    return {};
  });
}

Ruling<void> stop_containers(Call& call) {
  return for_each_target(call, Role::member, [&](const Target& target) {
    return stop_claimed(call, target.claim).map([&] { call.say("stop", "Stopped", target.claim.name); });
  });
}

// Never Docker's own restart, which would follow the paths again unchecked. One that could not start is left running.
Ruling<void> restart_containers(Call& call) {
  return for_each_target(call, Role::member, [&](const Target& target) -> Ruling<void> {
    if (target.found.removes_itself)
      return fail("{} was run with --rm, and would go with its files as it stops", target.claim.name);
    return admit_target(call, target)
        .and_then([&](const std::vector<Share>& /*shares*/) { return stop_claimed(call, target.claim); })
        .and_then([&] { return start_claimed(call, target); })
        .map([&] { call.say("restart", "Restarted", target.claim.name); });
  });
}

Ruling<void> remove_containers(Call& call) {
  return for_each_target(call, Role::pi, [&](const Target& target) -> Ruling<void> {
    const Claim& claim = target.claim;
    if (target.found.is_running && !call.request.force)
      return refuse(Rule::in_use, "{} is running. The PI can stop it first, or add --force", claim.name);
    if (!call.request.dry_run) {
      if (const auto removed = docker::remove(call.engine, target.found.id, call.request.force, !claim.is_adopted);
          !removed)
        return fail(removed.error());
      if (auto dropped = drop_claim(call, claim); !dropped) return dropped;
    }
    call.say("remove", "Removed", claim.name);
    return {};
  });
}

}  // namespace gpuward::lab
