#include "agent/usage/docker_survey.h"

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "sources/processes.h"
#include "usage/devices.h"

namespace gpuward {
namespace {

constexpr Seconds kAnswerTime{3};
constexpr Seconds kSurveyTime{10};  // those not inspected by then are left for the next

std::vector<Device> devices_given(const docker::Container& container, const std::vector<Gpu>& gpus) {
  std::vector<Device> devices;
  for (const std::string& name : container.gpu_names) append(devices, devices_named(name, gpus));
  for (const Gpu& gpu : gpus) {
    if (gpu.minor && holds(container.gpu_minors, *gpu.minor)) append(devices, devices_of(gpu));
  }
  return devices;
}

}  // namespace

DockerSurvey::DockerSurvey(const std::string& socket, std::string root, const std::vector<Gpu>& gpus,
                           const Ledger& ledger, DockerMemory& memory, News& news)
    : engine_(socket, kAnswerTime, memory.api_version),
      root_(std::move(root)),
      gpus_(gpus),
      awaited_(ledger.awaiting_their_end(WorkloadKind::docker)),
      memory_(memory),
      news_(news) {}

bool DockerSurvey::is_awaited(const std::string& id) const {
  return std::ranges::any_of(awaited_, [&](const JobRecord* record) { return record->workload.ref.id == id; });
}

void DockerSurvey::add_sighting(const docker::Container& container) {
  if (!container.started_at || container.is_in_a_pod) return;
  const WorkloadRef ref{WorkloadKind::docker, container.id};
  // Docker does not record who started a container, so its user is the one that it runs as.
  LocatedProcess first = container.pid > 0 ? locate_process(root_, container.pid) : LocatedProcess{};
  const Number uid = first.occupant.uid ? first.occupant.uid : container.uid;
  news_.sightings.push_back({.workload = {.ref = ref,
                                          .name = container.name,
                                          .uid = uid,
                                          .user = uid ? name_of_user(*uid) : std::nullopt,
                                          .image = container.image,
                                          .cpus = container.cpus ? container.cpus : first.occupant.cpus,
                                          .outcome = container.outcome},
                             .run = fmt::format("{:.3f}", *container.started_at),
                             .started_at = *container.started_at,
                             .ended_at = container.ended_at,
                             .devices = devices_given(container, gpus_),
                             .was_given_all = holds(container.gpu_names, "all")});
  if (first.scopes.empty()) return;
  Scope& scope = news_.scopes.emplace_back(Scope{.ref = ref, .roots = {{container.pid, first.occupant.run}}});
  if (first.occupant.owner == ref) scope.cgroups = std::move(first.scopes.front().cgroups);
}

Result<void> DockerSurvey::inspect(const std::string& id) {
  const auto found = engine_.inspect(id);
  if (!found) return fail(found.error());
  if (const std::optional<docker::Container>& container = *found) {
    if (container->pid > 0)
      memory_.running.push_back({id, container->is_in_a_pod ? Text() : read_mount_namespace(root_, container->pid)});
    if (container->has_gpus() || is_awaited(id)) add_sighting(*container);
  } else if (is_awaited(id)) {
    news_.endings.push_back({{WorkloadKind::docker, id}});
  }
  return {};
}

Result<void> DockerSurvey::try_to_look() {
  const Deadline deadline = deadline_in(kSurveyTime);
  const double now = precise_time_now();
  double since = memory_.events_read_to.value_or(now);
  for (const JobRecord* record : awaited_) since = std::min(since, record->seen_at);
  // These have the end of a container that removed itself, and show one that has been restarted.
  const auto events = engine_.starts_and_ends(std::min(since, now), now);
  if (!events) return fail(events.error());
  const auto ids = engine_.running_ids();
  if (!ids) return fail(ids.error());

  std::set<std::string> to_inspect;
  for (const auto& [id, is_start, at, outcome] : *events) {
    if (is_start) to_inspect.insert(id);
    if (!is_start && is_awaited(id)) news_.endings.push_back({{WorkloadKind::docker, id}, at, outcome});
  }
  for (const JobRecord* record : awaited_) {
    if (!holds(*ids, record->workload.ref.id)) to_inspect.insert(record->workload.ref.id);
  }
  std::erase_if(memory_.running,
                [&](const auto& known) { return to_inspect.contains(known.id) || !holds(*ids, known.id); });
  for (const std::string& id : *ids) {
    if (std::ranges::find(memory_.running, id, &DockerMemory::Running::id) == memory_.running.end())
      to_inspect.insert(id);
  }
  for (const std::string& id : to_inspect) {
    if (time_left(deadline) == Seconds(0)) return fail("Docker is slow to describe its containers");
    if (auto inspected = inspect(id); !inspected) return inspected;
  }
  memory_.events_read_to = now;
  return {};
}

bool DockerSurvey::look() {
  const auto looked = try_to_look();
  memory_.api_version = engine_.api_version();
  if (!looked) news_.problem = looked.error().message;
  return looked.has_value();
}

void DockerSurvey::describe(const std::string& id) {
  const auto is_it = [&](const Sighting& sighting) { return sighting.workload.ref.id == id; };
  if (news_.problem || is_awaited(id) || std::ranges::any_of(news_.sightings, is_it)) return;
  if (const auto found = engine_.inspect(id); found && *found) add_sighting(**found);
}

// For a daemon that makes no cgroups, as a rootless one may not.
Text DockerSurvey::container_of(std::int64_t pid) const {
  const Text mounts = read_mount_namespace(root_, pid);
  const auto found = std::ranges::find(memory_.running, mounts, &DockerMemory::Running::mount_namespace);
  return mounts && found != memory_.running.end() ? Text(found->id) : std::nullopt;
}

}  // namespace gpuward
