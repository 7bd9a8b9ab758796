#include <algorithm>
#include <array>

#include "base/text.h"
#include "slurm/why/job_id.h"
#include "slurm/why/read.h"
#include "slurm/why/reasons.h"

namespace gpuward::why_job {
namespace {

template <class T>
struct TextField {
  std::string_view key;
  std::string T::*member;
};

template <class T>
struct NumberField {
  std::string_view key;
  Number T::*member;
  Number (*parse)(std::string_view) = nullptr;
};

Number parse_positive(std::string_view text) {
  const Number number = parse_count(text);
  return number > 0 ? number : std::nullopt;
}

Number parse_positive_minutes(std::string_view text) {
  const Number minutes = parse_minutes(text);
  return minutes > 0 ? minutes : std::nullopt;
}

Number parse_positive_mib(std::string_view text) {
  const Number mib = parse_mib(text);
  return mib > 0 ? mib : std::nullopt;
}

Number parse_range_start(std::string_view text) {
  return parse_positive(text.substr(0, text.find('-')));
}

Number parse_range_end(std::string_view text) {
  return parse_positive(after(text, "-").value_or(""));
}

// Where two keys fill one member, the later wins.
constexpr auto kJobTexts = std::to_array<TextField<Job>>({
    {"SLUID", &Job::sluid},
    {"JobName", &Job::name},
    {"Account", &Job::account},
    {"QOS", &Job::qos},
    {"Partition", &Job::partitions},
    {"Reservation", &Job::reservation},
    {"JobState", &Job::state},
    {"Reason", &Job::reason},
    {"Dependency", &Job::dependency},
    {"ExitCode", &Job::exit_code},
    {"SystemComment", &Job::admin_comment},
    {"AdminComment", &Job::admin_comment},
    {"NodeList", &Job::nodes},
    {"SchedNodeList", &Job::planned_nodes},
    {"ReqNodeList", &Job::required_nodes},
    {"ExcNodeList", &Job::excluded_nodes},
    {"TRES", &Job::tres},
    {"ReqTRES", &Job::tres},
    {"TresPerNode", &Job::gres_per_node},
    {"TresPerJob", &Job::gres_per_job},
    {"TresPerTask", &Job::gres_per_task},
    {"TresPerSocket", &Job::gres_per_socket},
    {"CpusPerTres", &Job::cpus_per_gres},
    {"MemPerTres", &Job::memory_per_gres},
    {"Features", &Job::features},
    {"Licenses", &Job::licences},
    {"ArrayTaskId", &Job::tasks},
});

constexpr auto kJobNumbers = std::to_array<NumberField<Job>>({
    {"ArrayTaskThrottle", &Job::throttle, parse_positive},
    {"Priority", &Job::priority, parse_count},
    {"Restarts", &Job::restarts, parse_count},
    {"TimeLimit", &Job::time_limit, parse_positive_minutes},
    {"TimeMin", &Job::time_min, parse_positive_minutes},
    {"SubmitTime", &Job::submitted, parse_time},
    {"EligibleTime", &Job::eligible, parse_time},
    {"StartTime", &Job::start, parse_time},
    {"EndTime", &Job::end, parse_time},
    {"Deadline", &Job::deadline, parse_time},
    {"NumNodes", &Job::min_nodes, parse_range_start},
    {"NumNodes", &Job::max_nodes, parse_range_end},
    {"MaxNodes", &Job::max_nodes, parse_positive},
    {"NumCPUs", &Job::cpus, parse_range_start},
    {"NumTasks", &Job::task_count, parse_positive},
    {"CPUs/Task", &Job::cpus_per_task, parse_positive},
    {"MinCPUsNode", &Job::cpus_per_node, parse_positive},
    {"MinMemoryNode", &Job::memory_per_node, parse_mib},
    {"MinMemoryCPU", &Job::memory_per_cpu, parse_positive_mib},
    {"MinTmpDiskNode", &Job::disk_per_node, parse_positive_mib},
});

constexpr auto kNodeNumbers = std::to_array<NumberField<Node>>({
    {"CPUTot", &Node::cpus, parse_positive},
    {"CPUEfctv", &Node::cpus, parse_positive},
    {"CPUAlloc", &Node::cpus_used, parse_count},
    {"RealMemory", &Node::memory, parse_mib},
    {"AllocMem", &Node::memory_used, parse_mib},
    {"TmpDisk", &Node::disk, parse_mib},
});

constexpr auto kPartitionTexts = std::to_array<TextField<Partition>>({
    {"State", &Partition::state},
    {"QoS", &Partition::qos},
    {"AllowAccounts", &Partition::allow_accounts},
    {"DenyAccounts", &Partition::deny_accounts},
    {"AllowQos", &Partition::allow_qos},
    {"DenyQos", &Partition::deny_qos},
});

constexpr auto kPartitionNumbers = std::to_array<NumberField<Partition>>({
    {"MaxTime", &Partition::max_time, parse_positive_minutes},
    {"MinNodes", &Partition::min_nodes, parse_positive},
    {"MaxNodes", &Partition::max_nodes, parse_count},
    {"TotalNodes", &Partition::total_nodes, parse_count},
    {"MaxCPUsPerNode", &Partition::max_cpus_per_node, parse_positive},
    {"MaxMemPerNode", &Partition::max_memory_per_node, parse_positive_mib},
});

template <class T, std::size_t N>
void copy_fields(const SlurmRecord& record, const std::array<TextField<T>, N>& fields, T& target) {
  for (const auto& field : fields) {
    if (const std::string_view value = record[field.key]; !value.empty()) target.*field.member = value;
  }
}

template <class T, std::size_t N>
void copy_fields(const SlurmRecord& record, const std::array<NumberField<T>, N>& fields, T& target) {
  for (const auto& field : fields) {
    if (const Number value = field.parse(record[field.key])) target.*field.member = value;
  }
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

void identify(const SlurmRecord& record, Job& job) {
  job.id = record["JobId"];
  job.family = leading_number(job.id);
  if (job.family == job.id) job.number = job.id;
  if (const auto tasks = after(job.id, "_")) {
    job.tasks = replace_all(replace_all(*tasks, "[", ""), "]", "");
  } else if (parse_positive(record["ArrayJobId"]) && is_job_id(record["ArrayJobId"]) && !job.tasks.empty()) {
    job.family = record["ArrayJobId"];
    job.id = parse_integer(job.tasks) ? job.family + '_' + job.tasks : fmt::format("{}_[{}]", job.family, job.tasks);
  } else if (parse_positive(record["HetJobId"]) && is_job_id(record["HetJobId"])) {
    job.family = record["HetJobId"];
    job.id = fmt::format("{}+{}", job.family, parse_count(record["HetJobOffset"]).value_or(0));
  }
  if (!job.throttle) job.throttle = parse_positive(after(job.tasks, "%").value_or(""));
}

// scontrol writes underscores for spaces. Those in a list of nodes are the nodes' own.
std::string reason_in_words(std::string_view reason) {
  const std::size_t nodes = std::min(reason.find("UnavailableNodes:"), reason.size());
  return replace_all(reason.substr(0, nodes), "_", " ").append(reason.substr(nodes));
}

// Takes the " [root@2026-01-05T09:30:00]" that scontrol adds to the first line of a reason.
void read_reason(const SlurmRecord& record, Node& node) {
  std::string_view rest = record["Reason"];
  std::string_view first = trim(take_line(rest));
  std::string_view user = record["ReasonUser"];
  Number time = parse_time(record["ReasonTime"]);
  if (const std::size_t open = first.rfind(" ["); open != std::string_view::npos && !record.text.empty()) {
    const std::string_view stamp = first.substr(open + 2, first.find(']', open) - open - 2);
    if (const std::size_t at = stamp.rfind('@'); at != std::string_view::npos) {
      user = stamp.substr(0, at);
      time = parse_time(stamp.substr(at + 1));
      first = first.substr(0, open);
    }
  }
  node.reason = first == "none" ? "" : first;
  while (!rest.empty()) node.reason.append(" ").append(trim(take_line(rest)));
  if (time && !node.reason.empty()) node.reason_set = fmt::format("{} at {}", user, time_text(time));
  node.origin.latest = std::max(time, parse_time(record["LastBusyTime"])).value_or(0);
}

}  // namespace

Job job_of(const SlurmRecord& record, Origin origin) {
  Job job{.origin = std::move(origin)};
  copy_fields(record, kJobTexts, job);
  copy_fields(record, kJobNumbers, job);
  identify(record, job);
  if (!contains(job.reason, " ")) job.reason = reason_in_words(job.reason);
  // JSON has the reason beside the sentence that scontrol prints in its place, which a plugin can word freely.
  if (const std::string_view code = record["ReasonCode"]; !code.empty() && find_reason(job.reason) == nullptr)
    job.reason = job.reason.empty() || job.reason == code ? std::string(code) : fmt::format("{}, {}", code, job.reason);

  const std::string_view owner = record["UserId"];
  job.user = owner.substr(0, owner.find('('));
  job.uid = leading_number(after(owner, "(").value_or(record["Uid"]));
  // Before 26.05, --exclusive shows only as OverSubscribe=NO.
  const auto exclusive = record.find("Exclusive");
  job.exclusive = exclusive ? *exclusive == "NODE" || *exclusive == "true"
                            : record["OverSubscribe"] == "NO" || record["OverSubscribe"] == "none";

  if (!job.submitted && !record["SubmitTime"].empty() && job.origin.doubt.empty())
    job.origin.doubt = "its times cannot be read; save it with SLURM_TIME_FORMAT=standard";
  job.origin.latest = std::max(job.submitted, parse_time(record["LastSchedEval"])).value_or(0);
  if (!job.is_pending()) {
    const std::int64_t whole_minutes = std::max<std::int64_t>(parse_minutes(record["RunTime"]).value_or(0) - 1, 0);
    if (job.start) job.origin.latest = std::max(job.origin.latest, *job.start + times(whole_minutes, 60));
  }
  return job;
}

Node node_of(const SlurmRecord& record, Origin origin) {
  Node node{
      .origin = std::move(origin), .state = to_upper(record["State"]), .partitions = std::string(record["Partitions"])};
  if (!record["StateFlags"].empty()) node.state.append("+").append(record["StateFlags"]);
  node.state = replace_all(replace_all(node.state, ",", "+"), "*", "+NOT_RESPONDING");
  copy_fields(record, kNodeNumbers, node);
  if (node.memory) *node.memory -= std::min(*node.memory, parse_mib(record["MemSpecLimit"]).value_or(0));
  read_reason(record, node);
  if (record.find("AvailableFeatures")) node.features = record["AvailableFeatures"];
  if (record.find("Gres")) node.gres = parse_gres(record["Gres"]);
  if (record.find("GresUsed")) {
    node.gres_used = parse_gres(record["GresUsed"]);
  } else if (contains(record["CfgTRES"], "gres/")) {
    // Without -d, only what accounting tracks shows. It lists a typed GPU twice: under its type and in the total.
    Amounts used = parse_gres(record["AllocTRES"]);
    for (Amount& total : used) {
      if (total.type.empty()) total.count = std::max<std::int64_t>(2 * total.count - count_of(used, total.name), 0);
    }
    node.gres_used = std::move(used);
  }
  return node;
}

Partition partition_of(const SlurmRecord& record, Origin origin) {
  Partition partition{.origin = std::move(origin), .needs_reservation = record["ReqResv"] == "YES"};
  copy_fields(record, kPartitionTexts, partition);
  copy_fields(record, kPartitionNumbers, partition);
  partition.state = to_upper(partition.state);
  if (record.find("Nodes") && record["Nodes"] != "ALL") partition.nodes = record["Nodes"];
  return partition;
}

Reservation reservation_of(const SlurmRecord& record) {
  return {.nodes = std::string(record["Nodes"]),
          .flags = std::string(record["Flags"]),
          .state = std::string(record["State"]),
          .start = parse_time(record["StartTime"]),
          .end = parse_time(record["EndTime"]),
          .whole_nodes = record["CoreIDs"].empty()};
}

}  // namespace gpuward::why_job
