#include "base/lists.h"
#include "lab/service/handlers.h"
#include "lab/service/running.h"

namespace gpuward::lab {
namespace {

bool is_visible(const Call& call, const std::string& group) {
  return role_in(*group_named(call.lab, group), call.caller) >= Role::member;
}

Text finding_about(const NodeReport& report, GpuRef gpu) {
  for (const Finding& finding : report.findings) {
    if (finding.severity > Severity::info && (finding.gpu == gpu || holds(finding.also_affects, gpu)))
      return finding.summary;
  }
  return std::nullopt;
}

GpuRow row_of(const Call& call, const NodeReport& report, const Share& share, const std::vector<Enrolled>& roster) {
  GpuRow row{.uuid = share.uuid,
             .number = number_of(share, report.gpus),
             .processes = std::ssize(processes_on(share, report.gpus))};
  for (const Group& group : call.lab.groups) {
    if (covers(group.shares, share)) row.owner = group.name;
  }
  for (const auto& [claim, listing] : roster) {
    if (!listing.is_running() || !covers(claim.shares, share)) continue;
    is_visible(call, claim.group) ? row.containers.push_back(claim.full_name()) : void(++row.other_containers);
  }
  const Gpu* gpu = gpu_of(share, report.gpus);
  const MigDevice* mig = mig_device_of(share, report.gpus);
  if (gpu == nullptr || (mig == nullptr && share.uuid != share.gpu)) {
    row.finding = "The driver does not show it";
    return row;
  }
  row.model = mig != nullptr ? mig->profile : gpu->name;
  row.utilization_percent = mig != nullptr ? std::nullopt : gpu->utilization_percent;
  row.memory_used_mib = mig != nullptr ? mig->memory_used_mib : gpu->memory_used_mib;
  row.memory_total_mib = mig != nullptr ? mig->memory_total_mib : gpu->memory_total_mib;
  const auto place = static_cast<GpuRef>(gpu - report.gpus.data());
  row.health = report.gpu_verdicts.at(place);
  if (mig == nullptr) row.finding = finding_about(report, place);
  return row;
}

}  // namespace

Ruling<void> show_status(Call& call) {
  const auto inventory = call.inventory();
  if (!inventory) call.warn(inventory.error().message);
  const NodeReport report = inventory ? (*inventory)->report : NodeReport{};
  const auto roster = take_roll(call);
  if (!roster) call.warn("containers are not shown: " + roster.error().message);

  std::vector<Share> shares;
  for (const Gpu& gpu : report.gpus) {
    if (!gpu.uuid) continue;
    shares.push_back({*gpu.uuid, *gpu.uuid});
    for (const MigDevice& mig : gpu.mig_devices) {
      if (mig.uuid) shares.push_back({*mig.uuid, *gpu.uuid});
    }
  }
  for (const Group& group : call.lab.groups) {
    for (const Share& share : group.shares) add_once(shares, share);
  }
  const std::vector<Enrolled> enrolled = roster.value_or(std::vector<Enrolled>{});
  const std::vector<Outsider> outsiders = roster ? find_outsiders(call) : std::vector<Outsider>{};
  for (const Share& share : shares) {
    GpuRow& row = call.answer.gpus.emplace_back(row_of(call, report, share, enrolled));
    for (const Outsider& outsider : outsiders) {
      if (!covers(outsider.shares, share)) continue;
      call.caller.is_administrator() ? row.containers.push_back(outsider.name + " (not adopted)")
                                     : void(++row.other_containers);
    }
  }
  return {};
}

// Of another group, a user learns whom to ask.
Ruling<void> show_groups(Call& call) {
  for (const Group& group : call.lab.groups) {
    call.answer.groups.push_back(
        is_visible(call, group.name) ? group : Group{.name = group.name, .pi = group.pi, .shares = group.shares});
  }
  return {};
}

Ruling<void> show_containers(Call& call) {
  const std::string& only = call.request.group;
  const bool has_a_group =
      std::ranges::any_of(call.lab.groups, [&](const Group& group) { return is_visible(call, group.name); });
  if (!only.empty() || (!has_a_group && !call.caller.is_administrator())) {
    if (const auto group = find_group(call.lab, call.caller, only, Role::member); !group) return fail(group.error());
  }
  const auto roster = take_roll(call);
  if (!roster) return fail(roster.error());
  for (const auto& [claim, listing] : *roster) {
    if (!is_visible(call, claim.group) || (!only.empty() && claim.group != only)) continue;
    ContainerRow row{listing.id,     claim.group, claim.name,    listing.image, listing.state,
                     listing.status, {},          listing.ports, claim.made_by, claim.made_at};
    for (const Share& share : claim.shares) row.gpus.push_back(share.uuid);
    call.answer.containers.push_back(std::move(row));
    if (claim.restart_problem && claim.should_run && !listing.is_running())
      call.warn(fmt::format("{} is to keep running, and cannot: {}", claim.name, *claim.restart_problem));
  }
  return {};
}

Ruling<void> show_desktop(Call& call) {
  const auto target = find_target(call, call.request.names.front(), Role::member);
  if (!target) return fail(target.error());
  if (!target->claim.desktop) return fail("{} was not made with --desktop", target->claim.name);
  call.answer.desktop = desktop_of(*target);
  return {};
}

}  // namespace gpuward::lab
