#include "tenancy/grants.h"

#include <sys/file.h>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "lab/service/copy_lock.h"
#include "lab/service/handlers.h"
#include "lab/service/roster.h"
#include "lab/service/running.h"
#include "sources/processes.h"
#include "tenancy/picking.h"

namespace gpuward::lab {
namespace {

std::string labels_of(const std::vector<Share>& shares, const std::vector<Gpu>& gpus) {
  std::vector<std::string> labels;
  for (const Share& share : shares) labels.push_back(label_of(share, gpus));
  return join(labels, ", ");
}

bool has_any_of(const Claim& claim, const std::vector<Share>& shares) {
  return std::ranges::any_of(shares, [&](const Share& share) { return overlaps(claim.shares, share); });
}

std::vector<std::string> describe_users(const Call& call, const std::vector<Share>& shares,
                                        const std::vector<Outsider>& outsiders) {
  std::vector<std::string> texts;
  for (const Share& share : shares) {
    for (const Outsider& outsider : outsiders) {
      if (overlaps(outsider.shares, share))
        add_once(texts, fmt::format("the container {} (not adopted)", outsider.name));
    }
    for (const GpuProcess* process : processes_on(share, call.gpus_known())) {
      const Occupant who = locate_process(call.settings.root, process->pid).occupant;
      if (who.is_system) continue;
      add_once(texts,
               fmt::format("process {} ({}{})", process->pid, who.name.value_or(process->name.value_or("unknown")),
                           who.user ? ", of " + *who.user : ""));
    }
  }
  return texts;
}

void warn_of_new_shares(Call& call, const Inventory& inventory, const std::vector<Share>& shares,
                        const std::vector<Outsider>& outsiders) {
  const std::vector<Gpu>& gpus = inventory.report.gpus;
  for (const Share& share : shares) {
    const Gpu* gpu = gpu_of(share, gpus);
    if (gpu != nullptr && inventory.report.gpu_verdicts.at(gpu - gpus.data()) != Verdict::healthy)
      call.warn(label_of(share, gpus) + " is not healthy; gpuward check says why");
    if (const auto processes = describe_users(call, {share}, outsiders); !processes.empty())
      call.warn(fmt::format("{} is in use by {}", label_of(share, gpus), some_of(processes)));
  }
}

struct Holders {
  std::vector<Claim> running;
  std::vector<std::string> stopped;
};

Ruling<Holders> find_holders(Call& call, const std::vector<Share>& shares) {
  Holders holders;
  const auto is_concerned = [&](const Claim& claim) {
    return claim.group == call.group_name && has_any_of(claim, shares);
  };
  if (std::ranges::none_of(call.lab.claims, is_concerned)) return holders;
  const auto roster = take_roll(call);
  if (!roster)
    return fail("{}; so it is not known what holds the GPU, and it stays {}'s", roster.error().message,
                call.group_name);
  for (const auto& [claim, listing] : *roster) {
    if (is_concerned(claim))
      listing.is_running() ? holders.running.push_back(claim) : holders.stopped.push_back(claim.full_name());
  }
  return holders;
}

Ruling<void> free_from_holders(Call& call, const std::vector<Share>& shares) {
  auto holders = find_holders(call, shares);
  if (!holders) return fail(holders.error());
  std::vector<std::string> names;
  for (const Claim& claim : holders->running)
    names.push_back("the container " + claim.full_name() + (claim.removes_itself ? " (which a stop removes)" : ""));
  const std::vector<std::string> processes = describe_users(call, shares, find_outsiders(call));
  append(names, processes);
  if (!names.empty() && !call.request.force) {
    return refuse(
        Rule::in_use,
        "{} is held by {}. The group can end that, or an administrator can add --force, which stops its containers",
        labels_of(shares, call.gpus_known()), some_of(names, 10));
  }
  for (const Claim& claim : holders->running) {
    if (end_copy(call, claim)) call.say("end", "Ended", "a copy to or from " + claim.full_name());
    if (auto stopped = stop_claimed(call, claim); !stopped) return stopped;
    call.say("stop", "Stopped",
             claim.full_name() + (claim.removes_itself ? ", which was run with --rm, and so goes" : ""));
    if (!claim.removes_itself) holders->stopped.push_back(claim.full_name());
  }
  if (!processes.empty())
    call.warn(fmt::format("nothing outside the group's containers is ended; on the GPU were {}", some_of(processes)));
  if (!holders->stopped.empty())
    call.warn(fmt::format("{} cannot start without it; the files inside stay, and gpuward lab cp reaches them",
                          some_of(holders->stopped)));
  return {};
}

}  // namespace

Ruling<void> grant_gpus(Call& call) {
  const Request& request = call.request;
  if (request.count.has_value() != request.names.empty() || (request.count && request.count < 1) ||
      (!request.count && !request.profile.empty()))
    return refuse(Rule::usage, "give either the GPUs, by index or UUID, or --count and how many");
  const auto inventory = call.inventory();
  if (!inventory) return fail(inventory.error());
  const std::vector<Gpu>& gpus = (*inventory)->report.gpus;
  const std::vector<Outsider> outsiders = find_outsiders(call);
  std::vector<Share> in_containers;
  for (const Outsider& outsider : outsiders) append(in_containers, outsider.shares);
  std::vector<Share> granted;
  const auto edit = [&](Lab& lab) -> Ruling<void> {
    const auto group = find_group(lab, call.caller, request.group, Role::administrator);
    if (!group) return fail(group.error());
    call.group_name = (*group)->name;
    const auto shares = request.count
                            ? pick_shares(lab, **group, **inventory, *request.count, request.profile, in_containers)
                            : find_shares(request.names, gpus, **group);
    if (!shares) return fail(shares.error());
    granted = *shares;
    return grant(lab, *group_named(lab, call.group_name), granted, gpus);
  };
  if (auto changed = call.change(edit); !changed) return changed;
  for (const Share& share : granted)
    call.say("grant", "Granted", fmt::format("{} ({}) to {}", label_of(share, gpus), share.uuid, call.group_name));
  warn_of_new_shares(call, **inventory, granted, outsiders);
  return {};
}

Ruling<void> revoke_gpus(Call& call) {
  static_cast<void>(call.inventory());  // a GPU that is gone is revoked by its UUID
  const std::vector<Gpu>& gpus = call.gpus_known();
  const auto named = find_group(call.lab, call.caller, call.request.group, Role::administrator);
  if (!named) return fail(named.error());
  call.group_name = (*named)->name;
  const auto alone = call.hold_grants(call.group_name, LOCK_EX);
  if (!alone) return fail(alone.error());
  const auto found =
      call.read_lab().and_then([&] { return find_group(call.lab, call.caller, call.group_name, Role::administrator); });
  if (!found) return fail(found.error());
  Group group = **found;
  const bool is_all = call.request.names == std::vector<std::string>{"all"};
  const auto shares = is_all ? group.shares : find_shares(call.request.names, gpus, group);
  if (!shares) return fail(shares.error());
  if (shares->empty()) return fail("{} has no GPU", group.name);

  const auto edit = [&](Group& from) { return revoke(from, *shares, gpus); };
  // The containers stop first, so that a failure leaves the GPU with the group that is still on it.
  return edit(group)
      .and_then([&] { return free_from_holders(call, *shares); })
      .and_then([&] { return call.change_group(Role::administrator, edit); })
      .map([&] { call.say("revoke", "Revoked", fmt::format("{} from {}", labels_of(*shares, gpus), group.name)); });
}

}  // namespace gpuward::lab
