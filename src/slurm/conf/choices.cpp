#include "slurm/conf/choices.h"

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/conf_file.h"

namespace gpuward::slurm_conf {
namespace {

using enum Choices::Kind;

constexpr std::string_view kPreemptModes = "OFF CANCEL REQUEUE SUSPEND GANG WITHIN PRIORITY CLUSTER ON";
constexpr std::string_view kSharing = "NO YES FORCE EXCLUSIVE YES:* FORCE:*";

// clang-format off
constexpr auto kChoices = std::to_array<Choices>({
  {Scope::slurm, "AccountingStorageType", plugin, "none slurmdbd ctld_relay", "accounting_storage/", "filetxt mysql pgsql"},
  {Scope::slurm, "JobAcctGatherType", plugin, "none linux cgroup", "jobacct_gather/"},
  {Scope::slurm, "PreemptType", plugin, "none partition_prio qos", "preempt/"},
  {Scope::slurm, "PriorityType", plugin, "basic multifactor", "priority/"},
  {Scope::slurm, "ProctrackType", plugin, "cgroup linuxproc pgid cray_aries", "proctrack/"},
  {Scope::slurm, "SchedulerType", plugin, "backfill builtin", "sched/", "wiki wiki2"},
  {Scope::slurm, "TaskPlugin", plugin, "none affinity cgroup cray_aries", "task/"},
  {Scope::slurm, "DebugFlags", growing,
   "Accrue Agent AuditRPCs AuditTLS Backfill BackfillMap BurstBuffer Cgroup ConMgr CPU_Bind CpuFrequency Data "
   "DB_Archive DB_Assoc DB_Event DB_Job DB_QOS DB_Query DB_Reservation DB_Resource DB_Step DB_TRES DB_Usage DB_WCKey "
   "DBD_Agent Dependency Elasticsearch Energy ExtSensors Federation FrontEnd Gang GLOB_SILENCE Gres Hetjob "
   "Interconnect JAG JobAccountGather JobComp JobContainer License Metrics MPI Namespace Net NetRaw Network NetworkRaw "
   "NO_CONF_HASH NodeFeatures Power PowerSave Priority Profile Protocol Reservation Route Sack Script SelectType Steps "
   "Switch Task Thread Threads TimeCray TLS TraceJobs Trigger Triggers WorkQ WorkQueue"},
  {Scope::slurm, "PreemptMode", growing, kPreemptModes},
  {Scope::slurm, "PrologFlags", growing, "Alloc Contain DeferBatch ForceRequeueOnFail NoHold RunInJob Serial X11"},
  {Scope::slurm, "SelectTypeParameters", growing,
   "CR_Core CR_Core_Memory CR_CPU CR_CPU_Memory CR_Memory CR_Socket CR_Socket_Memory CR_CORE_DEFAULT_DIST_BLOCK CR_LLN "
   "CR_NO_DIST_TOPO_BLOCK CR_ONE_TASK_PER_CORE CR_PACK_NODES ENFORCE_BINDING_GRES LL_SHARED_GRES "
   "MULTIPLE_SHARING_GRES_PJ ONE_TASK_PER_SHARING_GRES OTHER_CONS_RES OTHER_CONS_TRES"},
  {Scope::node, "State", fixed, "UNKNOWN IDLE DOWN DRAIN* FAIL* FUTURE CLOUD* EXTERNAL* ALLOCATED MIXED ERROR"},
  {Scope::partition, "OverSubscribe", fixed, kSharing},
  {Scope::partition, "PreemptMode", growing, kPreemptModes},
  {Scope::partition, "SelectTypeParameters", fixed, "CR_Core* CR_Socket*"},
  {Scope::partition, "Shared", fixed, kSharing},
  {Scope::partition, "State", fixed, "UP* DOWN* DRAIN* INACTIVE*"},
});
// clang-format on

std::string_view bare(const Choices& choices, std::string_view item) {
  return item.substr(item.starts_with(choices.prefix) ? choices.prefix.size() : 0);
}

}  // namespace

bool Choices::has(std::string_view item) const {
  if (kind == plugin) return holds(split_words(words), bare(*this, item));
  return std::ranges::any_of(split_words(words), [&](std::string_view word) {
    if (!word.ends_with('*')) return same_word(word, item);
    word.remove_suffix(1);
    return same_word(word, item.substr(0, word.size()));
  });
}

bool Choices::is_withdrawn(std::string_view item) const {
  return holds(split_words(withdrawn), bare(*this, item));
}

std::string Choices::nearest_to(std::string_view item) const {
  const std::string lower = to_lower(words);
  const std::string_view found = nearest(to_lower(bare(*this, item)), split_words(lower));
  return std::string(prefix) + replace_all(words.substr(found.data() - lower.data(), found.size()), "*", "");
}

bool Choices::is_misspelt(std::string_view item) const {
  if (kind != plugin || has(item)) return false;
  const std::string meant = nearest_to(item);
  std::string_view a = bare(*this, item);
  std::string_view b = bare(*this, meant);
  for (; !a.empty() && !b.empty() && a.front() == b.front(); b.remove_prefix(1)) a.remove_prefix(1);
  for (; !a.empty() && !b.empty() && a.back() == b.back(); b.remove_suffix(1)) a.remove_suffix(1);
  // With a digit, as in cgroup2, it may be a site's variant.
  return a.size() <= 1 && b.size() <= 1 && std::ranges::all_of(a, is_letter);
}

std::span<const Choices> all_choices() {
  return kChoices;
}

const Choices* find_choices(Scope scope, std::string_view key) {
  for (const Choices& choices : kChoices) {
    if (choices.scope == scope && same_word(choices.key, key)) return &choices;
  }
  return nullptr;
}

}  // namespace gpuward::slurm_conf
