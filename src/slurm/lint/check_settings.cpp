// The settings of slurm.conf and cgroup.conf that hold for the whole cluster.

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/choices.h"
#include "slurm/conf/keys.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

constexpr auto kImplyAlloc = std::to_array<std::string_view>(
    {"alloc", "contain", "deferbatch", "forcerequeueonfail", "nohold", "runinjob", "x11"});
constexpr std::int64_t kLongestReboot = 600;  // seconds

// "Key=old,item"
std::string with_item(const ConfFile& file, std::string_view key, std::string_view item) {
  std::vector<std::string> items = file.list(key);
  const Choices* choices = find_choices(Scope::slurm, key);
  std::erase_if(items, [&](const std::string& each) {
    return each == "task/none" || each == "none" || (choices != nullptr && choices->is_misspelt(each));
  });
  items.emplace_back(item);
  return fmt::format("{}={}", key, join(items, ","));
}

bool mentions(const ConfFile& file, std::string_view key, std::string_view word) {
  return contains(to_lower(file.value(key).value_or("")), word);
}

std::vector<std::string> lower_items(const ConfFile& file, std::string_view key) {
  std::vector<std::string> items = file.list(key);
  for (std::string& item : items) item = to_lower(item);
  return items;
}

void check_required(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  if (cluster.is_fragment)
    return log.skip("partitions", "slurm.conf has neither ClusterName nor SlurmctldHost, so it is taken as an excerpt");
  if (!slurm.value("ClusterName"))
    log.broken("slurm-conf-setting", whole_file(slurm), "Slurm does not start without ClusterName",
               write_line("ClusterName=NAME"));
  if (!slurm.value("SlurmctldHost") && !slurm.value("ControlMachine"))
    log.broken("slurm-conf-setting", whole_file(slurm), "Slurm does not start without SlurmctldHost",
               write_line("SlurmctldHost=HOST"));
  if (mentions(slurm, "AccountingStorageTRES", "gres/") && !mentions(slurm, "AccountingStorageType", "slurmdbd")) {
    log.broken("slurm-conf-setting", place_of(slurm, "AccountingStorageTRES"),
               "slurmctld exits when it is to account for GRES without slurmdbd",
               "Remove the line, or run slurmdbd and write:\nAccountingStorageType=accounting_storage/slurmdbd");
  }
  if (slurm.value("DefMemPerCPU") && slurm.value("DefMemPerNode")) {
    log.warn("slurm-conf-setting", place_of(slurm, "DefMemPerCPU"), "Slurm ignores DefMemPerCPU beside DefMemPerNode",
             "Keep one of them.");
  }
  if (const Text fast = slurm.value("FastSchedule")) {
    log.add(fast == "1" ? Severity::warning : Severity::critical, "slurm-conf-setting", place_of(slurm, "FastSchedule"),
            "FastSchedule was removed from Slurm, and any value but 1 stops slurmctld", "Remove it.");
  }
}

void check_preemption(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  const std::vector<std::string> modes = lower_items(slurm, "PreemptMode");
  const bool preempts = std::ranges::any_of(std::array{"cancel", "requeue", "suspend", "on"},
                                            [&](const char* mode) { return holds(modes, mode); });
  const std::string type = slurm.value("PreemptType").value_or("preempt/none");
  const bool is_off =
      std::ranges::all_of(modes, [](const std::string& mode) { return mode == "off" || mode == "gang"; });
  if (holds(modes, "suspend") && modes.size() == 1) {
    log.broken("slurm-conf-setting", place_of(slurm, "PreemptMode"), "Slurm stops at SUSPEND without GANG",
               write_line("PreemptMode=SUSPEND,GANG"));
  }
  if (cluster.is_fragment) return;
  if (preempts && type == "preempt/none") {
    log.broken("slurm-conf-setting", place_of(slurm, "PreemptMode"),
               "Slurm stops at a PreemptMode without a PreemptType",
               "Remove it, or choose preempt/qos, or write:\nPreemptType=preempt/partition_prio");
  } else if (is_off && (type == "preempt/qos" || type == "preempt/partition_prio")) {
    log.broken("slurm-conf-setting", place_of(slurm, "PreemptType"),
               "Slurm stops at a PreemptType without a PreemptMode",
               "Remove it, or write a mode, such as:\nPreemptMode=REQUEUE");
  }
}

void check_billing(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  if (cluster.is_fragment) return;
  std::vector<std::string> tracked = lower_items(slurm, "AccountingStorageTRES");
  if (holds(tracked, "gres/gpu")) append(tracked, {"gres/gpumem", "gres/gpuutil"});
  std::ranges::sort(tracked);
  // The database may know a resource from another cluster, or from earlier days.
  const bool has_database = mentions(slurm, "AccountingStorageType", "slurmdbd");
  for (const Entry& partition : cluster.partitions) {
    const std::string weights = to_lower(partition.value("TRESBillingWeights").value_or(""));
    for (const std::string_view weight : split(weights, ',')) {
      const std::string name(weight.substr(0, weight.find('=')));
      if (!(name.starts_with("gres/") || name.starts_with("license/")) || std::ranges::binary_search(tracked, name))
        continue;
      log.add(has_database ? Severity::warning : Severity::critical, "slurm-conf-setting",
              partition.source_of("TRESBillingWeights"),
              fmt::format("slurmctld exits at a weight for {}, which AccountingStorageTRES lacks{}", name,
                          has_database ? ", unless the database has it already" : ""),
              has_database ? write_line(with_item(slurm, "AccountingStorageTRES", name))
                           : "Remove the weight, or run slurmdbd and add the resource to AccountingStorageTRES.");
      return;
    }
  }
}

void check_select_type(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  const bool shares = holds(cluster.gres_types, "mps") || holds(cluster.gres_types, "shard");
  if (shares && !holds(cluster.gres_types, "gpu")) {
    log.broken("slurm-gres-types", place_of(slurm, "GresTypes"),
               "Slurm exits when GresTypes has mps or shard without gpu",
               write_line(with_item(slurm, "GresTypes", "gpu")));
  }
  const std::string type = select_type(cluster);
  if (type == "cons_tres" || type == "cray_aries" || (cluster.is_fragment && !slurm.value("SelectType"))) return;
  const bool counts_cpus = std::ranges::any_of(std::array{"cr_cpu", "cr_core", "cr_socket"}, [&](const char* word) {
    return mentions(slurm, "SelectTypeParameters", word);
  });
  const auto say = [&](Severity severity, std::string_view what) {
    log.add(severity, "slurm-select-type", place_of(slurm, "SelectType"), fmt::format("With select/{}, {}", type, what),
            write_line("SelectType=select/cons_tres"));
  };
  if (type != "linear" && (type != "cons_res" || cluster.release >= kConsTresDefault)) {
    say(Severity::critical,
        fmt::format("which Slurm {} does not have, the daemons exit", release_name(cluster.release)));
  } else if (type == "linear" && counts_cpus) {
    say(Severity::critical, "CR_CPU, CR_Core and CR_Socket make slurmctld exit");
  } else if (shares) {
    say(Severity::critical, "mps and shard make slurmctld exit");
  } else if (cluster.has_gpus && type == "linear" && cluster.release <= kOldestKnown) {
    say(Severity::critical, "srun cannot start a step that asks for a GPU");
  } else if (cluster.has_gpus) {
    say(Severity::warning, "Slurm refuses --gpus and its like, and takes only --gres");
  }
}

void check_confinement(const ClusterView& cluster, LintLog& log) {
  const auto& [slurm, gres, cgroup] = cluster.conf;
  const bool has_plugin = holds(slurm.list("TaskPlugin"), "task/cgroup") || holds(slurm.list("TaskPlugin"), "cgroup");
  if (cgroup.value("CgroupPlugin") == "disabled" &&
      (has_plugin || mentions(slurm, "ProctrackType", "cgroup") || mentions(slurm, "JobAcctGatherType", "cgroup"))) {
    log.broken("slurm-conf-setting", place_of(cgroup, "CgroupPlugin"),
               "slurmd exits when slurm.conf names a cgroup plugin and cgroups are disabled",
               write_line("CgroupPlugin=autodetect"));
  }
  if (!cluster.has_gpus) return;
  if (!has_plugin) {
    log.warn("slurm-devices-unconfined", place_of(slurm, "TaskPlugin"),
             "TaskPlugin lacks task/cgroup, so a job with one GPU can use all of them",
             write_in("slurm.conf", with_item(slurm, "TaskPlugin", "task/cgroup")));
  }
  if (!parse_flag(cgroup.value("ConstrainDevices").value_or("no")).value_or(true)) {
    log.warn("slurm-devices-unconfined", place_of(cgroup, "ConstrainDevices"),
             "cgroup.conf lacks ConstrainDevices=yes, so a job with one GPU can use all of them",
             write_in("cgroup.conf", "ConstrainDevices=yes"));
  }
}

void check_own_prolog(const ConfFile& slurm, const ConfLine& prolog, LintLog& log) {
  if (std::ranges::none_of(lower_items(slurm, "PrologFlags"), [](auto& flag) { return holds(kImplyAlloc, flag); })) {
    log.warn("slurm-conf-setting", slurm.value("PrologFlags") ? place_of(slurm, "PrologFlags") : prolog,
             "Without PrologFlags=Alloc, a job's other nodes run the prolog only at its first step there, and a "
             "refusal then ends the running job",
             write_line(with_item(slurm, "PrologFlags", "Alloc")));
  }
  const std::int64_t timeout = parse_integer(slurm.value("ResumeTimeout").value_or("60")).value_or(kLongestReboot);
  if (!slurm.value("RebootProgram").value_or("").empty() && timeout < kLongestReboot) {
    log.note("slurm-conf-setting", place_of(slurm, slurm.value("ResumeTimeout") ? "ResumeTimeout" : "RebootProgram"),
             fmt::format("A GPU server's reboot outlasts the ResumeTimeout of {} s, and Slurm then sets the node down",
                         timeout),
             fmt::format("Allow for the slowest node, as in:\nResumeTimeout={}", 2 * kLongestReboot));
  }
}

void check_hooks(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  const ConfLine* prolog = nullptr;
  for (const ConfLine& line : slurm.lines) {
    if (!line.opens_with("Prolog") && !line.opens_with("Epilog")) continue;
    const auto& [key, path] = line.settings.front();
    if (path.empty()) continue;
    if (!path.starts_with('/') && cluster.release <= kOldestKnown) {
      log.broken("slurm-conf-setting", line,
                 fmt::format("{} is no full path, so it fails and each job drains its node", key),
                 "Give the path from /.");
    }
    if (line.opens_with("Prolog") && (prolog == nullptr || contains(path, "gpuward"))) prolog = &line;
  }
  if (prolog != nullptr && !mentions(slurm, "SchedulerParameters", "nohold_on_prolog_fail")) {
    // Another prolog may fail for the job's own sake, where holding the job is what the site wants.
    log.add(
        contains(prolog->text, "gpuward") ? Severity::warning : Severity::info, "slurm-prolog-holds", *prolog,
        "When this prolog fails, Slurm requeues the job and holds it until someone releases it",
        "To let it run on another node, write:\n" + with_item(slurm, "SchedulerParameters", "nohold_on_prolog_fail"));
  }
  if (prolog != nullptr && contains(prolog->settings.front().value, "gpuward")) check_own_prolog(slurm, *prolog, log);
}

void check_health_check(const ClusterView& cluster, LintLog& log) {
  const ConfFile& slurm = cluster.conf.slurm;
  const std::int64_t interval = parse_integer(slurm.value("HealthCheckInterval").value_or("")).value_or(0);
  const std::int64_t timeout = parse_integer(slurm.value("HealthCheckTimeout").value_or("")).value_or(60);
  if (cluster.release >= kNewestKnown && interval > 1 && timeout >= interval) {
    log.warn(
        "slurm-conf-setting", place_of(slurm, "HealthCheckInterval"),
        fmt::format("Slurm logs an error unless HealthCheckTimeout, now {}, is below HealthCheckInterval", timeout),
        write_line(fmt::format("HealthCheckTimeout={}", interval - 1)));
  }
}

}  // namespace

std::string select_type(const ClusterView& cluster) {
  const std::string type =
      cluster.conf.slurm.value("SelectType").value_or(cluster.release >= kConsTresDefault ? "cons_tres" : "linear");
  return std::string(after(type, "select/").value_or(type));
}

void check_settings(const ClusterView& cluster, LintLog& log) {
  check_required(cluster, log);
  check_preemption(cluster, log);
  check_billing(cluster, log);
  check_select_type(cluster, log);
  check_confinement(cluster, log);
  check_hooks(cluster, log);
  check_health_check(cluster, log);
}

}  // namespace gpuward::slurm_conf
