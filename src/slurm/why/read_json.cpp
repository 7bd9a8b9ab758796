#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "base/text.h"
#include "slurm/why/read.h"

namespace gpuward::why_job {
namespace {

using Json = nlohmann::json;
using Kind = SlurmRecord::Kind;

constexpr std::size_t kDeepest = 32;
constexpr std::size_t kLargestEntry = 16 << 20;

// scontrol's key, and a path to its value. A key is listed again where versions differ, and the first found counts.
struct Field {
  std::string_view key;
  std::string_view path;
};

// clang-format off
constexpr auto kJobFields = std::to_array<Field>({
    {"JobId", "job_id"}, {"SLUID", "step_id/sluid"}, {"JobName", "name"}, {"ArrayJobId", "array_job_id"},
    {"ArrayTaskId", "array_task_id"}, {"ArrayTaskId", "array_task_string"}, {"ArrayTaskThrottle", "array_max_tasks"},
    {"HetJobId", "het_job_id"}, {"HetJobOffset", "het_job_offset"}, {"UserId", "user_name"}, {"Uid", "user_id"},
    {"Account", "account"}, {"QOS", "qos"}, {"Partition", "partition"}, {"Reservation", "resv_name"},
    {"JobState", "job_state"}, {"Reason", "state_description"}, {"ReasonCode", "state_reason"},
    {"Dependency", "dependency"}, {"Priority", "priority"}, {"Restarts", "restart_cnt"},
    {"AdminComment", "admin_comment"}, {"SystemComment", "system_comment"}, {"TimeLimit", "time_limit"},
    {"TimeMin", "time_minimum"}, {"SubmitTime", "submit_time"}, {"EligibleTime", "eligible_time"},
    {"StartTime", "start_time"}, {"EndTime", "end_time"}, {"Deadline", "deadline"},
    {"LastSchedEval", "last_sched_evaluation"}, {"NodeList", "nodes"}, {"SchedNodeList", "scheduled_nodes"},
    {"ReqNodeList", "required_nodes"}, {"ExcNodeList", "excluded_nodes"}, {"NumNodes", "node_count"},
    {"MaxNodes", "max_nodes"}, {"NumCPUs", "cpus"}, {"NumTasks", "tasks"}, {"MinCPUsNode", "minimum_cpus_per_node"},
    {"MinMemoryNode", "memory_per_node"}, {"MinMemoryCPU", "memory_per_cpu"},
    {"MinTmpDiskNode", "minimum_tmp_disk_per_node"}, {"ReqTRES", "tres_req_str"}, {"TresPerNode", "tres_per_node"},
    {"TresPerJob", "tres_per_job"}, {"TresPerTask", "tres_per_task"}, {"TresPerSocket", "tres_per_socket"},
    {"MemPerTres", "memory_per_tres"}, {"Features", "features"}, {"Licenses", "licenses"},
    {"CpusPerTres", "cpus_per_tres"}, {"CPUs/Task", "cpus_per_task"}, {"OverSubscribe", "shared"}});

constexpr auto kNodeFields = std::to_array<Field>({
    {"NodeName", "name"}, {"State", "state"}, {"StateFlags", "state_flags"}, {"Reason", "reason"},
    {"ReasonUser", "reason_set_by_user"}, {"ReasonTime", "reason_changed_at"}, {"LastBusyTime", "last_busy"},
    {"Partitions", "partitions"}, {"AvailableFeatures", "features"}, {"CPUTot", "cpus"}, {"CPUEfctv", "effective_cpus"},
    {"CPUAlloc", "alloc_cpus"}, {"RealMemory", "real_memory"}, {"MemSpecLimit", "specialized_memory"},
    {"AllocMem", "alloc_memory"}, {"TmpDisk", "temporary_disk"}, {"Gres", "gres"}, {"GresUsed", "gres_used"}});

constexpr auto kSinfoFields = std::to_array<Field>({
    {"NodeName", "nodes/nodes"}, {"State", "node/state"}, {"Reason", "reason/description"},
    {"ReasonUser", "reason/user"}, {"ReasonTime", "reason/time"}, {"Partitions", "partition/name"},
    {"CPUTot", "cpus/maximum"}, {"RealMemory", "memory/maximum"}, {"Gres", "gres/total"}, {"GresUsed", "gres/used"}});

constexpr auto kPartitionFields = std::to_array<Field>({
    {"PartitionName", "name"}, {"State", "partition/state"}, {"Nodes", "nodes/configured"},
    {"TotalNodes", "nodes/total"}, {"QoS", "qos/assigned"}, {"AllowQos", "qos/allowed"}, {"DenyQos", "qos/deny"},
    {"AllowAccounts", "accounts/allowed"}, {"DenyAccounts", "accounts/deny"}, {"MaxTime", "maximums/time"},
    {"MaxNodes", "maximums/nodes"}, {"MinNodes", "minimums/nodes"}, {"MaxCPUsPerNode", "maximums/cpus_per_node"},
    {"MaxMemPerNode", "maximums/partition_memory_per_node"}});

constexpr auto kReservationFields = std::to_array<Field>({
    {"ReservationName", "name"}, {"Nodes", "node_list"}, {"Flags", "flags"}, {"StartTime", "start_time"},
    {"EndTime", "end_time"}, {"CoreIDs", "core_specializations"}});

constexpr auto kLicenceFields = std::to_array<Field>({
    {"LicenseName", "LicenseName"}, {"Total", "Total"}, {"Used", "Used"}, {"Reserved", "Reserved"}});
// clang-format on

struct List {
  std::string_view name;
  Kind kind;
  std::span<const Field> fields;
  bool has_rows = false;
};

constexpr auto kLists = std::to_array<List>({
    {"jobs", Kind::job, kJobFields},
    {"nodes", Kind::node, kNodeFields},
    {"sinfo", Kind::node, kSinfoFields, true},
    {"partitions", Kind::partition, kPartitionFields},
    {"reservations", Kind::reservation, kReservationFields},
    {"licenses", Kind::licence, kLicenceFields},
});

const Json* find_path(const Json& entry, std::string_view path) {
  const Json* value = &entry;
  for (const std::string_view step : split(path, '/')) {
    const auto found = value->find(step);
    if (found == value->end()) return nullptr;
    value = &*found;
  }
  return value;
}

// From 23.02 on, a number that may be unset is {"set": true, "infinite": false, "number": 4}.
std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  if (value.is_number_float()) return fmt::format("{:.0f}", value.get<double>());
  if (value.is_array()) {
    std::vector<std::string> items;
    for (const Json& item : value) items.push_back(item.is_string() ? item.get<std::string>() : "?");
    return join(items, ",");
  }
  const Json* number = find_path(value, "number");
  const Json* set = find_path(value, "set");
  const Json* infinite = find_path(value, "infinite");
  const bool holds_one =
      number != nullptr && set != nullptr && *set == true && (infinite == nullptr || *infinite != true);
  return holds_one ? text_of(*number) : "";
}

// As scontrol writes it. 22.05 has one packed number instead, which is left unread.
std::string exit_code_of(const Json& job) {
  const Json* code = find_path(job, "exit_code/return_code");
  const Json* signal = find_path(job, "exit_code/signal/id");
  if (code == nullptr) return "";
  return fmt::format("{}:{}", parse_count(text_of(*code)).value_or(0),
                     signal == nullptr ? 0 : parse_count(text_of(*signal)).value_or(0));
}

void add_entry(const Json& entry, const List& list, std::size_t line, Intake& intake) {
  SlurmRecord record{.kind = list.kind, .line = line};
  std::deque<std::string> texts;
  for (const auto& [key, path] : list.fields) {
    const Json* value = find_path(entry, path);
    if (value == nullptr) continue;
    std::string_view text = texts.emplace_back(text_of(*value));
    if (key == "JobState") text = text.substr(text.rfind(',') + 1);  // a flag says more than the base state
    if (record.fields.empty() || record.fields.back().first != key) record.fields.emplace_back(key, "");
    if (record.fields.back().second.empty()) record.fields.back().second = text;
  }
  if (list.kind == Kind::job) record.fields.emplace_back("ExitCode", texts.emplace_back(exit_code_of(entry)));
  intake.add(record, list.has_rows);
}

// Finds the entries of a document's lists, so that only one at a time is parsed, and each has its line.
class Outline {
 public:
  Outline(std::size_t line, Intake& intake) : line_(line), intake_(intake) {}

  // Returns the length of the document.
  std::size_t read(std::string_view text) {
    for (std::size_t at = 0; at < text.size() && !intake_.has_failed(); ++at) {
      const char c = text[at];
      if (c == '\n') ++line_;
      if (c == '"') at = skip_string(text, at);
      if (c == '{' || c == '[') open(c, at);
      if (c == '}' || c == ']') close(text.substr(0, at + 1));
      if ((c == '}' || c == ']') && depth_ == 0) return at + 1;
    }
    intake_.refuse(line_, "the JSON is cut short");
    return text.size();
  }

 private:
  std::size_t skip_string(std::string_view text, std::size_t quote) {
    std::size_t end = quote + 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    if (depth_ == 1) key_ = text.substr(quote + 1, end - quote - 1);
    return end;
  }

  void open(char bracket, std::size_t at) {
    if (++depth_ > kDeepest) intake_.refuse(line_, fmt::format("the JSON is nested more than {} deep", kDeepest));
    if (depth_ == 2) {
      list_ = bracket == '[' ? std::ranges::find(kLists, key_, &List::name) : kLists.end();
      if (list_ != kLists.end()) intake_.note_empty_list(list_->kind);
    } else if (depth_ == 3) {
      entry_start_ = at;
      entry_line_ = line_;
    }
  }

  void close(std::string_view so_far) {
    if (depth_-- != 3 || list_ == kLists.end()) return;
    const std::string_view text = so_far.substr(entry_start_);
    if (text.size() > kLargestEntry) return intake_.refuse(entry_line_, "an entry is larger than 16 MiB");
    const Json entry = Json::parse(text, nullptr, false);
    if (entry.is_discarded())
      return intake_.refuse(entry_line_, fmt::format("this entry of \"{}\" is not valid JSON", list_->name));
    add_entry(entry, *list_, entry_line_, intake_);
  }

  std::size_t line_;
  Intake& intake_;
  std::size_t depth_ = 0;
  std::string_view key_;
  const List* list_ = kLists.end();
  std::size_t entry_start_ = 0;
  std::size_t entry_line_ = 0;
};

}  // namespace

bool take_json(std::string_view& text, std::size_t line, Intake& intake) {
  const std::size_t start = text.find_first_not_of(" \t");
  if (start == std::string_view::npos || text[start] != '{') return false;
  std::string_view inside = text.substr(start + 1);
  take_spaces(inside);
  if (!inside.starts_with('"')) return false;
  text.remove_prefix(Outline(line, intake).read(text));
  return true;
}

}  // namespace gpuward::why_job
