#include "agent/usage/scopes.h"

#include <set>

#include "base/lists.h"

namespace gpuward {

void Scopes::add(const std::vector<Scope>& more) {
  constexpr std::size_t kMostRoots = 256;  // a job may run any number of steps, one after another
  for (const Scope& scope : more) {
    Scope& known = scopes_[scope.ref];
    known.ref = scope.ref;
    if (!scope.cgroups.empty()) known.cgroups = scope.cgroups;
    for (const Scope::Root& root : scope.roots) add_once(known.roots, root);
    // The first is most likely that of its script.
    while (known.roots.size() > kMostRoots) known.roots.erase(known.roots.begin() + 1);
  }
}

void Scopes::drop_ended(const Ledger& ledger) {
  std::set<WorkloadRef> running;
  for (const WorkloadKind kind : {WorkloadKind::slurm, WorkloadKind::docker, WorkloadKind::pod}) {
    for (const JobRecord* record : ledger.awaiting_their_end(kind)) {
      if (record->devices.empty()) continue;
      running.insert(record->workload.ref);
      if (const Text& id = record->workload.unique_id) running.insert({kind, *id});
    }
  }
  for (const auto& [pid, who] : ledger.occupants()) {
    if (!who || who->is_system) continue;
    const WorkloadRef owner = who->owner.value_or(WorkloadRef{WorkloadKind::process, std::to_string(pid)});
    running.insert(owner);
    if (who->step) running.insert({owner.kind, owner.id + '.' + *who->step});
  }
  std::erase_if(scopes_, [&](const auto& entry) { return !running.contains(entry.first); });
}

}  // namespace gpuward
