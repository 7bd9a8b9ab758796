#include "slurm/conf/keys.h"

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::slurm_conf {
namespace {

using Value = Key::Value;
using Age = Key::Age;

struct KeyGroup {
  Scope scope;
  Value value;
  Age age;
  std::string_view names;
};

// clang-format off
constexpr auto kKeys = std::to_array<KeyGroup>({
  {Scope::slurm, Value::text, Age::lasting,
   "AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost AccountingStorageHost "
   "AccountingStorageParameters AccountingStoragePass AccountingStorageTRES AccountingStorageType "
   "AccountingStoreFlags AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType "
   "AcctGatherInterconnectType AcctGatherProfileType AuthAltParameters AuthAltTypes AuthInfo AuthType BackupAddr "
   "BackupController BcastExclude BcastParameters BurstBufferParameters BurstBufferType CliFilterPlugins ClusterName "
   "CommunicationParameters ControlAddr ControlMachine CpuFreqDef CpuFreqGovernors CredType CryptoType DebugFlags "
   "DependencyParameters DownNodes EnforcePartLimits Epilog EpilogSlurmctld FederationParameters GpuFreqDef "
   "GresTypes HealthCheckNodeState HealthCheckProgram InteractiveStepOptions JobAcctGatherFrequency "
   "JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc JobCompParams JobCompPass JobCompType JobCompUser "
   "JobContainerType JobSubmitPlugins LaunchParameters LaunchType Licenses LogTimeFormat MailDomain MailProg "
   "MCSParameters MCSPlugin MpiDefault MpiParams NodeFeaturesPlugins NodeName NodeSet PartitionName PluginDir "
   "PlugStackConfig PreemptExemptTime PreemptMode PreemptType PrEpParameters PrEpPlugins PriorityCalcPeriod "
   "PriorityDecayHalfLife PriorityFlags PriorityMaxAge PriorityParameters PrioritySiteFactorParameters "
   "PrioritySiteFactorPlugin PriorityType PriorityUsageResetPeriod PriorityWeightTRES PrivateData ProctrackType "
   "Prolog PrologFlags PrologSlurmctld PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram "
   "ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResvEpilog ResvProlog RoutePlugin "
   "SbcastParameters SchedulerParameters SchedulerType ScronParameters SelectType SelectTypeParameters SlurmctldAddr "
   "SlurmctldDebug SlurmctldHost SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPort "
   "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmdDebug SlurmdLogFile SlurmdParameters "
   "SlurmdPidFile SlurmdSpoolDir SlurmdSyslogDebug SlurmdUser SlurmSchedLogFile SlurmUser SrunEpilog SrunPortRange "
   "SrunProlog StateSaveLocation SuspendExcNodes SuspendExcParts SuspendProgram SuspendTime SwitchParameters "
   "SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog TmpFS TopologyParam TopologyPlugin "
   "UnkillableStepProgram X11Parameters"},
  {Scope::slurm, Value::number, Age::lasting,
   "AccountingStoragePort AcctGatherNodeFreq BatchStartTimeout CompleteWait DefCpuPerGPU DefMemPerCPU DefMemPerGPU "
   "DefMemPerNode EioTimeout EpilogMsgTime FairShareDampeningFactor FastSchedule FirstJobId GroupUpdateForce "
   "GroupUpdateTime HealthCheckInterval InactiveLimit JobCompPort JobFileAppend JobRequeue KeepAliveTime KillWait "
   "KillOnBadExit MaxArraySize MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxNodeCount MaxStepCount "
   "MaxTasksPerNode MessageTimeout MinJobAge OverTimeLimit PriorityWeightAge PriorityWeightAssoc "
   "PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PrologEpilogTimeout "
   "PropagatePrioProcess ResumeRate ResumeTimeout ResvOverRun ReturnToService SchedulerTimeSlice SlurmctldTimeout "
   "SlurmdPort SlurmdTimeout SlurmSchedLogLevel SuspendRate SuspendTimeout TCPTimeout TreeWidth "
   "UnkillableStepTimeout VSizeFactor WaitTime"},
  {Scope::slurm, Value::text, Age::ignored,
   "AccountingStorageUser CoreSpecPlugin ExtSensorsType JobCredentialPrivateKey JobCredentialPublicCertificate "
   "PowerParameters PowerPlugin"},
  {Scope::slurm, Value::flag, Age::lasting,
   "AllowSpecResourcesUsage DisableRootJobs PriorityFavorSmall TrackWCKey UsePAM"},
  {Scope::slurm, Value::text, Age::added,
   "CertgenParameters CertgenType CertmgrParameters CertmgrType CliFilterParameters DataParserParameters "
   "DefRuntimePlugin HashPlugin HttpParserType JobCompPassScript LicenseParameters MetricsAuthUsers "
   "MetricsParameters MetricsType NamespaceType PowerAction PreemptParameters SerializerParameters SerializerPlugins "
   "SlurmctldHttpAuthParameters SlurmdHttpAuthParameters SlurmrestdHttpAuthParameters SlurmrestdParameters "
   "SlurmstepdParameters SuspendExcStates TLSParameters TLSType UrlParserType"},
  {Scope::slurm, Value::number, Age::added,
   "EpilogTimeout HealthCheckTimeout MaxBatchRequeue PrologTimeout"},
  {Scope::slurm, Value::number, Age::ignored, "ExtSensorsFreq GetEnvTimeout"},
  {Scope::slurm, Value::text, Age::dropped, "FrontendName SchedulerAuth SlurmctldPlugstack"},
  {Scope::slurm, Value::text, Age::removed,
   "AccountingStorageLoc AccountingStoreJobComment CacheGroups CheckpointType ChosLoc DefaultStorageHost "
   "DefaultStorageLoc DefaultStoragePass DefaultStoragePort DefaultStorageType DefaultStorageUser JobCheckpointDir "
   "Layouts MemLimitEnforce MsgAggregationParams SallocDefaultCommand SchedulerPort SchedulerRootFilter"},
  {Scope::node, Value::text, Age::lasting,
   "BcastAddr CpuBind CPUSpecList Feature Features Gres NodeAddr NodeHostname Port Reason State TRESWeights"},
  {Scope::node, Value::number, Age::lasting,
   "Boards CoreSpecCount CoresPerSocket CPUs MemSpecLimit Procs RealMemory Sockets SocketsPerBoard ThreadsPerCore "
   "TmpDisk Weight"},
  {Scope::node, Value::text, Age::added,
   "GresConf Parameters RestrictedCoresPerGPU SuspendTime Topology"},
  {Scope::partition, Value::text, Age::lasting,
   "AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefaultTime DenyAccounts DenyQos MaxTime Nodes "
   "OverSubscribe OverTimeLimit PreemptMode QOS SelectTypeParameters Shared State SuspendTime TRESBillingWeights"},
  {Scope::partition, Value::number, Age::lasting,
   "DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode GraceTime MaxCPUsPerNode MaxMemPerCPU MaxMemPerNode "
   "MaxNodes MinNodes Priority PriorityJobFactor PriorityTier ResumeTimeout SuspendTimeout"},
  {Scope::partition, Value::flag, Age::lasting,
   "Default DisableRootJobs ExclusiveUser Hidden LLN ReqResv RootOnly"},
  {Scope::partition, Value::text, Age::added,
   "Exclusive ExclusiveTopo MaxCPUsPerSocket PowerDownOnIdle Topology"},
  {Scope::gres, Value::text, Age::lasting, "AutoDetect Name NodeName"},
  {Scope::record, Value::text, Age::lasting,
   "AutoDetect Cores Count CPUs File Files Flags Link Links MultipleFiles Name Type"},
  {Scope::cgroup, Value::text, Age::lasting,
   "AllowedDevicesFile AllowedRAMSpace AllowedSwapSpace CgroupMountpoint CgroupPlugin MaxRAMPercent MaxSwapPercent "
   "MemoryLimitThreshold"},
  {Scope::cgroup, Value::number, Age::lasting, "MemorySwappiness MinRAMSpace"},
  {Scope::cgroup, Value::flag, Age::lasting,
   "ConstrainCores ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace IgnoreSystemd IgnoreSystemdOnFailure "
   "MemoryLimitEnforcement"},
  {Scope::cgroup, Value::text, Age::added,
   "CgroupJobIdPaths CgroupSlice EnableControllers EnableExtraControllers SignalChildrenProcesses SystemdTimeout"},
  {Scope::cgroup, Value::flag, Age::ignored, "CgroupAutomount"},
  {Scope::cgroup, Value::text, Age::dropped,
   "AllowedKmemSpace ConstrainKmemSpace MaxKmemPercent MinKmemSpace"},
  {Scope::cgroup, Value::text, Age::removed, "CgroupReleaseAgentDir TaskAffinity"},
});
// clang-format on

const std::map<std::string, Key>& keys_in(Scope scope) {
  static const auto by_scope = [] {
    std::map<Scope, std::map<std::string, Key>> all;
    for (const KeyGroup& group : kKeys) {
      for (const std::string_view name : split_words(group.names))
        all[group.scope][to_lower(name)] = {name, group.value, group.age};
    }
    return all;
  }();
  return by_scope.at(scope);
}

}  // namespace

const Key* find_key(Scope scope, std::string_view name) {
  const auto found = keys_in(scope).find(to_lower(name));
  return found == keys_in(scope).end() ? nullptr : &found->second;
}

std::string_view nearest_key(Scope scope, std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto& [lower, key] : keys_in(scope)) {
    if (key.age == Age::lasting || key.age == Age::added) names.emplace_back(lower);
  }
  return find_key(scope, nearest(to_lower(name), names))->name;
}

std::optional<bool> parse_flag(std::string_view value) {
  const std::string lower = to_lower(value);
  if (holds(std::array{"yes", "up", "true", "1"}, lower)) return true;
  if (holds(std::array{"no", "down", "false", "0"}, lower)) return false;
  return std::nullopt;
}

}  // namespace gpuward::slurm_conf
