#include "sources/processes.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"
#include "sources/live_node.h"

namespace gpuward {
namespace {

// As the kernel has their names: cut to 15 bytes.
constexpr auto kSystemPrograms =
    std::to_array<std::string_view>({"Xorg", "X", "Xwayland", "gnome-shell", "gnome-remote-de", "sddm-greeter",
                                     "nvidia-cuda-mps", "nv-hostengine", "gpuward"});
constexpr std::int64_t kFirstPersonsUid = 1000;

struct StepDaemon {
  Scope::Root process;
  std::string job;
  std::string step;
};

// It calls itself "slurmstepd: [12.batch]". So can any process, but not as root.
std::optional<StepDaemon> find_step_daemon(const std::string& root, std::int64_t pid) {
  constexpr int kDeepest = 64;
  for (int depth = 0; depth < kDeepest && pid > 1; ++depth) {
    const auto stat = read_process_stat(root, pid);
    if (!stat) break;
    if (stat->name == "slurmstepd" && keyed_number(read_process_file(root, pid, "status"), "Uid:") == 0) {
      const std::string title = read_process_file(root, pid, "cmdline");
      std::string_view id = after(title, "[").value_or("");
      id = id.substr(0, id.find_first_of("]+ "));
      if (const auto step = after(id, ".")) {
        return StepDaemon{
            {pid, std::to_string(stat->started_at)}, std::string(id.substr(0, id.find('.'))), std::string(*step)};
      }
    }
    pid = stat->parent;
  }
  return std::nullopt;
}

}  // namespace

std::string read_process_file(const std::string& root, std::int64_t pid, std::string_view name) {
  constexpr std::size_t kLargestFile = std::size_t{8} << 20;
  return read_file(fmt::format("{}/proc/{}/{}", root, pid, name), kLargestFile).value_or("");
}

std::optional<ProcessStat> read_process_stat(const std::string& root, std::int64_t pid) {
  return parse_process_stat(read_process_file(root, pid, "stat"));
}

Text read_process_variable(const std::string& root, std::int64_t pid, std::string_view name) {
  const std::string environment = read_process_file(root, pid, "environ");
  for (std::string_view entry : split(environment, '\0')) {
    if (take(entry, name) && take(entry, "=")) return std::string(entry);
  }
  return std::nullopt;
}

Text read_mount_namespace(const std::string& root, std::int64_t pid) {
  return link_name(fmt::format("{}/proc/{}/ns/mnt", root, pid));
}

Text name_of_user(std::int64_t uid) {
  const passwd* account = ::getpwuid(static_cast<uid_t>(uid));
  return account != nullptr ? std::string(account->pw_name) : std::to_string(uid);
}

std::optional<CgroupPlace> read_cgroup_place(const std::string& root, std::int64_t pid) {
  const std::string text = read_process_file(root, pid, "cgroup");
  auto place = parse_cgroup_place(text);
  if (!place || place->owner.kind != WorkloadKind::pod) return place;
  const auto own = parse_cgroup_place(read_attribute(root + "/proc/self/cgroup").value_or(""));
  return own && own->owner == place->owner ? parse_cgroup_place(text, own->owner.id) : place;
}

LocatedProcess locate_process(const std::string& root, std::int64_t pid) {
  LocatedProcess located{{.pid = pid}};
  Occupant& who = located.occupant;
  const auto stat = read_process_stat(root, pid);
  const auto place = read_cgroup_place(root, pid);
  if (!stat && !place) return located;
  who.run = std::to_string(stat ? stat->started_at : 0);
  if (stat) {
    const double started_after_boot =
        static_cast<double>(stat->started_at) / static_cast<double>(::sysconf(_SC_CLK_TCK));
    who.started_at = precise_time_now() - read_uptime(root).value_or(0) + started_after_boot;
    who.name = stat->name;
  }
  const std::string status = read_process_file(root, pid, "status");
  who.uid = keyed_number(status, "Uid:");
  if (who.uid) who.user = name_of_user(*who.uid);
  std::string_view allowed = after(status, "\nCpus_allowed_list:").value_or("");
  if (const Number count = count_of_ranges(take_word(allowed))) who.cpus = static_cast<double>(*count);

  Scope whole{{WorkloadKind::process, std::to_string(pid)}, {}, {{pid, who.run}}};
  Scope step = whole;
  if (place) {
    who.owner = place->owner;
    who.step = place->step;
    whole.cgroups = place->folders;
    step.cgroups = place->step_folders;
  } else if (const auto daemon = find_step_daemon(root, pid)) {
    who.owner = {WorkloadKind::slurm, daemon->job};
    who.step = daemon->step;
    whole.roots = step.roots = {daemon->process};
  }
  // The GPU Operator runs its daemons in pods.
  const bool may_be_daemon = !who.owner || who.owner->kind == WorkloadKind::pod;
  who.is_system = who.uid && who.uid < kFirstPersonsUid && may_be_daemon && holds(kSystemPrograms, who.name);
  whole.ref = who.owner.value_or(whole.ref);
  step.ref = {whole.ref.kind, fmt::format("{}.{}", whole.ref.id, who.step.value_or(""))};
  located.scopes = {std::move(whole)};
  if (who.step) located.scopes.push_back(std::move(step));
  return located;
}

}  // namespace gpuward
