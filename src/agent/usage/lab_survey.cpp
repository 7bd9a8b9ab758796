#include "agent/usage/lab_survey.h"

#include "sources/accounts.h"
#include "store/lab_store.h"
#include "tenancy/roles.h"
#include "tenancy/trespass.h"

namespace gpuward {
namespace {

const Occupant* occupant_of(std::int64_t pid, const CensusPlan& plan, const Census& census) {
  if (const auto found = std::ranges::find(census.occupants, pid, &Occupant::pid); found != census.occupants.end())
    return &*found;
  const auto known = plan.ledger.occupants().find(pid);
  return known != plan.ledger.occupants().end() ? known->second.get() : nullptr;
}

Text container_name_of(const Occupant& who, const CensusPlan& plan, const Census& census) {
  for (const Sighting& sighting : census.news.sightings) {
    if (sighting.workload.ref == who.owner) return sighting.workload.name;
  }
  for (const JobRecord* record : plan.ledger.announced(WorkloadKind::docker)) {
    if (record->workload.ref == who.owner) return record->workload.name;
  }
  return std::nullopt;
}

}  // namespace

void forget_adopted(const lab::Lab& lab, const Ledger& ledger, DockerMemory& memory) {
  for (const JobRecord* record : ledger.awaiting_their_end(WorkloadKind::docker)) {
    const lab::Claim* claim = claim_on(lab, record->workload.ref.id);
    if (claim != nullptr && claim->group != record->workload.account)
      std::erase_if(memory.running, [&](const DockerMemory::Running& each) { return each.id == claim->id; });
  }
}

void name_groups(const lab::Lab& lab, std::vector<Sighting>& sightings) {
  for (Sighting& sighting : sightings) {
    const lab::Claim* claim = claim_on(lab, sighting.workload.ref.id);
    if (claim == nullptr) continue;
    sighting.workload.account = claim->group;
    sighting.workload.uid.reset();
    sighting.workload.user.reset();
  }
}

lab::Survey survey_lab(const lab::Lab& lab, const CensusPlan& plan, const Census& census) {
  lab::Survey survey;
  for (const lab::Group& group : lab.groups) survey.groups.push_back({group.name, group.shares});
  if (std::ranges::all_of(lab.groups, [](const lab::Group& group) { return group.shares.empty(); })) return survey;
  for (const Gpu& gpu : plan.gpus) {
    for (const GpuProcess& process : gpu.processes) {
      const Occupant* who = occupant_of(process.pid, plan, census);
      if (who == nullptr) continue;
      const bool is_in_docker = who->owner && who->owner->kind == WorkloadKind::docker;
      const auto person = who->uid && !is_in_docker ? lab::caller_with_uid(*who->uid) : std::nullopt;
      const auto found = find_trespass(lab, gpu, process, *who, person, container_name_of(*who, plan, census));
      const auto is_it = [&](const lab::Trespass& other) { return other.gpu == found->gpu && other.who == found->who; };
      if (found && std::ranges::none_of(survey.trespasses, is_it)) survey.trespasses.push_back(*found);
    }
  }
  return survey;
}

std::vector<std::string> lab_groups_of(std::int64_t uid, const std::string& state_dir) {
  const lab::Lab lab = LabStore(state_dir).read().value_or(lab::Lab{});
  const auto person = lab.groups.empty() ? std::nullopt : lab::caller_with_uid(uid);
  return person ? names_of_groups(lab, *person, lab::Role::member) : std::vector<std::string>{};
}

}  // namespace gpuward
