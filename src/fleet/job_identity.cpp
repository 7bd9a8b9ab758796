#include "fleet/job_identity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::fleet {
namespace {

// Their pods each work alone. Any other controller is taken to run one job, since every framework has its own kind.
constexpr auto kOwnersOfReplicas =
    std::to_array<std::string_view>({"Deployment", "ReplicaSet", "ReplicationController", "DaemonSet", "Node"});

constexpr auto kSuccesses = std::to_array<std::string_view>({"COMPLETED", "Succeeded"});
constexpr auto kFailures = std::to_array<std::string_view>(
    {"FAILED", "NODE_FAIL", "BOOT_FAIL", "Failed", "NodeLost", "UnexpectedAdmissionError"});
// These can come with an exit code, which then says nothing of the program or the node.
constexpr auto kStops =
    std::to_array<std::string_view>({"CANCELLED", "TIMEOUT", "DEADLINE", "PREEMPTED", "OUT_OF_MEMORY", "OOMKilled"});
constexpr auto kExitCodesOfStops = std::to_array<std::int64_t>({130, 137, 143});  // SIGINT, SIGKILL, SIGTERM

bool has_fellow_pods(const Workload& workload) {
  if (workload.ref.kind != WorkloadKind::pod || !workload.owner) return false;
  const std::size_t slash = workload.owner->find('/');
  return slash != std::string::npos && !holds(kOwnersOfReplicas, std::string_view(*workload.owner).substr(0, slash));
}

std::string name_space_of(const Workload& pod) {
  return pod.name_space.value_or(pod.ref.id.substr(0, pod.ref.id.find('/')));
}

Flag is_failure(std::string_view outcome) {
  std::string_view rest = outcome;
  const std::string_view word = take_word(rest);
  if (holds(kSuccesses, word)) return false;
  if (holds(kFailures, word)) return true;
  auto digits = after(outcome, "exit code ");
  const Number code = digits ? take_unsigned(*digits) : std::nullopt;
  if (!code || holds(kStops, word) || holds(kExitCodesOfStops, *code)) return std::nullopt;
  return *code != 0;
}

}  // namespace

std::string job_key(const Workload& workload, const std::string& node, const Text& cluster) {
  // A cluster's name may hold any character, so its length says where it ends.
  const std::string site = fmt::format("{}:{}", cluster.value_or("").size(), cluster.value_or(""));
  if (workload.ref.kind == WorkloadKind::slurm)
    return fmt::format("slurm/{}/{}/{}", site, workload.restarts.value_or(0), workload.ref.id);
  if (has_fellow_pods(workload)) return fmt::format("pods/{}/{}/{}", site, name_space_of(workload), *workload.owner);
  return fmt::format("{}/{}/{}", name_of(workload.ref.kind), node, workload.ref.id);
}

Workload whole_of(Workload part) {
  if (!has_fellow_pods(part)) return part;
  part.name = part.owner->substr(part.owner->find('/') + 1);
  part.ref.id = fmt::format("{}/{}", name_space_of(part), *part.name);
  part.unique_id.reset();
  part.grants.clear();
  return part;
}

Flag has_failed(const JobRecord& record) {
  if (!record.ended_at) return std::nullopt;
  if (const Flag told = is_failure(record.workload.outcome.value_or(""))) return told;
  const bool was_struck_down = std::ranges::any_of(record.strikes, [&](const Strike& strike) {
    return strike.blame == Strike::Blame::hardware && strike.is_certain &&
           strike.at >= *record.ended_at - kJobSlackSeconds;
  });
  return was_struck_down ? Flag(true) : std::nullopt;
}

}  // namespace gpuward::fleet
