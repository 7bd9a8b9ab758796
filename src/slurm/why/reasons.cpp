#include "slurm/why/reasons.h"

#include <array>

#include "base/text.h"

namespace gpuward::why_job {
namespace {

using enum WaitCause;
using enum Waiting;

constexpr bool kVague = true;
constexpr std::string_view kWait = "Wait.";
constexpr std::string_view kRelease = "To let it start, run: scontrol release {id}";
constexpr std::string_view kReadLog =
    "Find the failure in the logs of slurmctld and the node's slurmd. Then run: scontrol release {id}";
constexpr std::string_view kSeeNodes = "To see which nodes are out of service and why, run: sinfo -R";
constexpr std::string_view kSeeLimits = "To see the limits and their use, run: scontrol show assoc_mgr";
constexpr std::string_view kSeePartition =
    "Change the request or the partition. To see what each allows, run: scontrol show partition";
constexpr std::string_view kLeaveReservation =
    "To run it outside the reservation, run: scontrol update jobid={id} "
    "reservation= && scontrol release {id}";
constexpr std::string_view kResubmit = "Cancel it, and submit it with a request that the nodes can meet.";
constexpr std::string_view kSeeOutput = "Read the job's output.";

// clang-format off
constexpr auto kReasons = std::to_array<Reason>({
    {"None", not_yet_scheduled, may_help, "The scheduler has not looked at it yet", "Ask again in a minute.", kVague},
    {"SchedDefer", not_yet_scheduled, helps, "The scheduler is set to look at new jobs only in its next round", kWait, kVague},
    {"Priority", priority, may_help, "Jobs of higher priority are ahead of it",
     "Wait. With a shorter time limit or a smaller request, backfill can start it sooner.", kVague},
    {"Resources", resources, helps, "It is first in line, and what it needs is in use", "Wait, or ask for less.", kVague},
    {"Nodes required for job are DOWN", nodes_unavailable, may_help,
     "The nodes that it needs are out of service, or kept for jobs of a partition with higher priority", kSeeNodes, kVague},
    {"ReqNodeNotAvail", nodes_unavailable, may_help, "A node that it needs is drained, down or reserved", kSeeNodes, kVague},
    {"ReqNodeNotAvail, Reserved for maintenance", nodes_reserved, helps,
     "Its time limit reaches into a maintenance reservation",
     "Wait, or shorten its time limit. To see when the maintenance is, run: scontrol show reservation", kVague},
    {"NodeDown", nodes_unavailable, may_help, "A node that it needs is down", kSeeNodes, kVague},
    {"BadConstraints", request_unsatisfiable, futile, "No set of nodes in its partition can meet its request", kResubmit},
    {"Constraints", request_unsatisfiable, may_help, "No nodes with the features that it asks for can be had now",
     "To see which nodes have them, run: sinfo -o '%N %f %T'", kVague},
    {"PartitionConfig", request_unsatisfiable, futile, "It asks for more than its partition has or allows", kSeePartition, kVague},
    {"Job's required and excluded node lists overlap", request_unsatisfiable, futile, "It both requires and excludes a node", kResubmit},
    {"MaxMemPerLimit", memory_limit, futile, "It asks for more memory than MaxMemPerCPU or MaxMemPerNode allows", kSeePartition},

    {"Dependency", dependency, helps, "It waits for another job", kWait},
    {"DependencyNeverSatisfied", dependency_never_satisfied, futile, "A job that it depends on ended the wrong way",
     "Cancel it, or to let it start regardless, run: scontrol update jobid={id} dependency="},
    {"BeginTime", begin_time, helps, "Its earliest start time has not come",
     "Wait, or to let it start now, run: scontrol update jobid={id} starttime=now"},
    {"DeadLine", deadline, futile, "It cannot end before its deadline", "Submit it with a later deadline or a shorter time limit."},
    {"JobArrayTaskLimit", array_task_limit, helps, "As many tasks of its array run as the array allows",
     "Wait, or to lift the limit, run: scontrol update jobid={id} arraytaskthrottle=0"},

    {"JobHeldUser", held_by_user, futile, "It is held, and its owner can release it", kRelease},
    {"JobHeldAdmin", held_by_admin, futile, "It is held by an administrator",
     "Ask why. An administrator can run: scontrol release {id}"},
    {"job requeued in held state", held_by_user, futile, "It was requeued and held, by scontrol requeuehold or by RequeueExitHold", kRelease},
    {"job requeued in special exit state", held_after_failure, futile, "It was requeued and held for its exit code", kRelease},
    {"JobHoldMaxRequeue", held_after_failure, futile, "It is held because it was requeued more often than MaxBatchRequeue allows", kReadLog},
    {"launch failed requeued held", held_after_failure, futile, "Its launch or a prolog failed, so Slurm requeued and held it",
     "Set SchedulerParameters=nohold_on_prolog_fail to requeue such jobs without a hold. For this one, run: scontrol release {id}"},
    {"launch failure limit exceeded requeued held", held_after_failure, futile, "Its launch failed too often, so Slurm held it", kReadLog},
    {"user env retrieval failed requeued held", held_after_failure, futile,
     "It is held because its owner's login environment could not be loaded on the node",
     "Repair the login scripts, or submit without --get-user-env and --export=NONE. Then run: scontrol release {id}"},
    {"JobLaunchFailure", held_after_failure, may_help, "It could not be launched", kReadLog},
    {"SystemFailure", held_after_failure, may_help, "Slurm, a file system or the network failed under it", kReadLog},

    {"Licenses", licenses, helps, "A licence that it needs is in use", "Wait. To see the licences, run: scontrol show licenses"},
    {"Job's requested licenses are invalid", licenses, futile, "It asks for a licence that the cluster does not have", kResubmit},
    {"Reservation", reservation, helps, "It waits for its reservation", "Wait. To see when that begins, run: scontrol show reservation"},
    {"ReservationDeleted", reservation_unusable, futile, "Its reservation was deleted", kLeaveReservation},
    {"ReservationInvalid", reservation_unusable, futile, "Its reservation is no longer valid for it", kLeaveReservation},

    {"PartitionDown", partition_down, futile, "Its partition is down", "Move it to another partition, or ask when this one opens."},
    {"PartitionInactive", partition_down, futile, "Its partition is inactive", "Move it to another partition, or ask when this one opens."},
    {"PartitionTimeLimit", partition_time_limit, futile, "Its time limit is longer than its partition allows", kSeePartition},
    {"PartitionNodeLimit", partition_node_limit, futile, "It asks for a number of nodes that its partition does not have or allow", kSeePartition},
    {"AccountNotAllowed", partition_access, futile, "Its account may not use its partition", kSeePartition},
    {"QOSNotAllowed", partition_access, futile, "Its QOS is not allowed in its partition, or for its account", kSeePartition},
    {"Job's account not", partition_access, futile, "Its account may not use its partition", kSeePartition},
    {"Job's QOS not", partition_access, futile, "Its QOS is not allowed in its partition", kSeePartition},
    {"uid", partition_access, futile, "Its owner is in no group that may use its partition", kSeePartition},

    {"InvalidAccount", invalid_account, futile, "Its account is gone, or its owner is no longer in it",
     "Have the association restored, or run: scontrol update jobid={id} account=ACCOUNT"},
    {"InvalidQOS", invalid_qos, futile, "Its QOS is gone, or its owner may no longer use it",
     "Have the QOS restored, or run: scontrol update jobid={id} qos=QOS"},
    {"AccountingPolicy", association_limit, may_help, "A limit of its QOS or association holds it back", kSeeLimits, kVague},
    {"AssociationJobLimit", association_limit, helps, "Its association runs as many jobs as it may", kSeeLimits},
    {"AssociationResourceLimit", association_limit, may_help, "Its association has reached a limit on resources", kSeeLimits},
    {"AssociationTimeLimit", association_limit, may_help, "Its association has reached a limit on time", kSeeLimits},
    {"QOSJobLimit", qos_limit, helps, "Its QOS runs as many jobs as it may", kSeeLimits},
    {"QOSResourceLimit", qos_limit, may_help, "Its QOS has reached a limit on resources", kSeeLimits},
    {"QOSTimeLimit", qos_limit, may_help, "Its QOS has reached a limit on time", kSeeLimits},
    {"QOSUsageThreshold", qos_limit, may_help, "Its owner's fair share is below the UsageThreshold of its QOS",
     "Wait for past use to decay, or use another QOS. To see the share, run: sshare -U"},

    {"Prolog", starting, helps, "It has its nodes, and the prolog is still running", "Wait. If it lasts, look at the prolog."},
    {"Cleaning", starting, helps, "It was requeued, and its last run is still being cleaned up",
     "Wait. If it lasts, look for the nodes that hold it up; run: scontrol completing"},
    {"FedJobLock", starting, helps, "Another cluster of the federation is trying to start it", kWait},
    {"BurstBufferResources", burst_buffer, helps, "The burst buffer has too little room for it now", "Wait. To see its use, run: scontrol show burstbuffer"},
    {"BurstBufferStageIn", burst_buffer, helps, "Its files are being copied into the burst buffer", kWait},
    {"BurstBufferOperation", burst_buffer, futile, "An operation on its burst buffer failed", kReadLog},
    {"burst buffer", burst_buffer, futile, "An operation on its burst buffer failed", kReadLog},
    {"MaxPoweredUpNodes", cluster_limit, helps, "It would power up more nodes than max_powered_nodes allows", kWait},
    {"PowerNotAvail", cluster_limit, helps, "It would take the cluster past its power cap", kWait},
    {"PowerReserved", cluster_limit, helps, "The power that it needs is reserved", kWait},
    {"MpiPortsBusy", cluster_limit, helps, "The MPI ports that it needs are in use", "Wait, or have the range in MpiParams=ports widened."},
    {"NvidiaImexChannels", cluster_limit, helps, "Every NVIDIA IMEX channel is in use", "Wait, or have imex_channel_count raised."},
    {"FrontEndDown", nodes_unavailable, futile, "No front-end node is up", "To see them, run: scontrol show frontend"},

    {"NonZeroExitCode", not_pending, may_help, "It exited with an error", kSeeOutput},
    {"RaisedSignal", not_pending, may_help, "A signal ended it", kSeeOutput},
    {"TimeLimit", not_pending, may_help, "It reached its time limit", "Submit it with a longer --time."},
    {"OutOfMemory", not_pending, may_help, "It ran out of memory", "Submit it with a larger --mem."},
    {"InactiveLimit", not_pending, may_help, "Its srun or salloc stopped answering for longer than InactiveLimit", "Submit it again."},
});
// clang-format on

}  // namespace

const Reason* find_reason(std::string_view text) {
  if (text.starts_with("Reservation ")) text = text.ends_with("deleted") ? "ReservationDeleted" : "ReservationInvalid";
  const Reason* longest = nullptr;
  for (const Reason& reason : kReasons) {
    std::string_view rest = text;
    if (!take(rest, reason.words) || (!rest.empty() && is_letter(rest.front()))) continue;
    if (longest == nullptr || reason.words.size() > longest->words.size()) longest = &reason;
  }
  return longest;
}

}  // namespace gpuward::why_job
