#include <algorithm>
#include <array>
#include <span>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/job_id.h"
#include "slurm/why/read.h"

namespace gpuward::why_job {
namespace {

using Cells = std::vector<std::string_view>;
using Kind = SlurmRecord::Kind;
using Names = std::pair<std::string_view, std::string_view>;

constexpr std::size_t kLongestHeading = 4096;
constexpr std::size_t kMostColumns = 64;
constexpr std::string_view kNodesOrReason = "NODELIST(REASON)";

// clang-format off
constexpr auto kSqueueColumns = std::to_array<Names>({
    {"JOBID", "JobId"}, {"PARTITION", "Partition"}, {"NAME", "JobName"}, {"USER", "UserId"}, {"ACCOUNT", "Account"},
    {"QOS", "QOS"}, {"REASON", "Reason"}, {"NODELIST", "NodeList"}, {"NODES", "NumNodes"}, {"CPUS", "NumCPUs"},
    {"TIME_LIMIT", "TimeLimit"}, {"TIME_LIMI", "TimeLimit"}, {"START_TIME", "StartTime"}, {"END_TIME", "EndTime"},
    {"SUBMIT_TIME", "SubmitTime"}, {"SCHEDNODES", "SchedNodeList"}, {"DEPENDENCY", "Dependency"},
    {"TRES_PER_NODE", "TresPerNode"}, {"LICENSES", "Licenses"}, {"RESERVATION", "Reservation"},
    {"REQ_NODES", "ReqNodeList"}, {"EXC_NODES", "ExcNodeList"}, {"FEATURES", "Features"}});

constexpr auto kSinfoColumns = std::to_array<Names>({
    {"NODELIST", "NodeName"}, {"HOSTNAMES", "NodeName"}, {"REASON", "Reason"}, {"USER", "ReasonUser"},
    {"TIMESTAMP", "ReasonTime"}, {"GRES", "Gres"}, {"GRES_USED", "GresUsed"}, {"CPUS", "CPUTot"},
    {"MEMORY", "RealMemory"}});

constexpr auto kJobStates = std::to_array<Names>({
    {"PD", "PENDING"}, {"R", "RUNNING"}, {"CG", "COMPLETING"}, {"CD", "COMPLETED"}, {"CF", "CONFIGURING"},
    {"CA", "CANCELLED"}, {"F", "FAILED"}, {"TO", "TIMEOUT"}, {"NF", "NODE_FAIL"}, {"PR", "PREEMPTED"},
    {"S", "SUSPENDED"}, {"ST", "STOPPED"}, {"OOM", "OUT_OF_MEMORY"}, {"BF", "BOOT_FAIL"}, {"DL", "DEADLINE"},
    {"RQ", "REQUEUED"}, {"RH", "REQUEUE_HOLD"}, {"RF", "REQUEUE_FED"}, {"RD", "RESV_DEL_HOLD"}, {"RS", "RESIZING"},
    {"SE", "SPECIAL_EXIT"}, {"SI", "SIGNALING"}, {"SO", "STAGE_OUT"}, {"RV", "REVOKED"}});

// By how sinfo's short and long forms begin.
constexpr auto kNodeStates = std::to_array<Names>({
    {"draini", "MIXED+DRAIN"}, {"drng", "MIXED+DRAIN"}, {"drain", "IDLE+DRAIN"}, {"down", "DOWN"}, {"idle", "IDLE"},
    {"mix", "MIXED"}, {"alloc", "ALLOCATED"}, {"comp", "ALLOCATED+COMPLETING"}, {"fail", "IDLE+FAIL"},
    {"maint", "IDLE+MAINTENANCE"}, {"res", "IDLE+RESERVED"}, {"pl", "IDLE+PLANNED"}, {"inval", "IDLE+INVALID_REG"},
    {"fut", "FUTURE"}, {"unk", "UNKNOWN"}, {"boot", "DOWN+REBOOT_ISSUED"}, {"reboot", "DOWN+REBOOT_ISSUED"},
    {"pow", "IDLE+POWERED_DOWN"}, {"block", "IDLE+BLOCKED"}});
// clang-format on

class Table {
 public:
  explicit Table(std::string_view heading)
      : separator_(contains(heading, "|")   ? '|'
                   : contains(heading, ",") ? ','
                                            : ' '),
        columns_(cells_of(heading)) {
    if (columns_.size() > kMostColumns) columns_.clear();
  }

  [[nodiscard]] bool is_squeue() const { return has("JOBID") && (has("ST") || has("STATE") || has(kNodesOrReason)); }
  [[nodiscard]] bool is_sinfo() const {
    return !has("JOBID") && (has("NODELIST") || has("HOSTNAMES")) && (has("STATE") || has("REASON"));
  }

  bool add_job(std::string_view row, std::size_t line, Intake& intake) const {
    for (const Cells& cells : readings_of(row)) {
      const std::string_view place = cell(cells, kNodesOrReason);
      const bool is_reason = place.starts_with('(');
      const std::string_view state = has("ST") || has("STATE") ? job_state(cell(cells, has("ST") ? "ST" : "STATE"))
                                     : is_reason               ? "PENDING"
                                                               : "RUNNING";
      if (state.empty() || !is_job_id(cell(cells, "JOBID"))) continue;
      SlurmRecord record = record_of(Kind::job, cells, kSqueueColumns, line);
      record.fields.emplace_back("JobState", state);
      record.fields.emplace_back(is_reason ? "Reason" : "NodeList",
                                 is_reason ? place.substr(1, place.size() - (place.ends_with(')') ? 2 : 1)) : place);
      intake.add(record, true);
      return true;
    }
    return false;
  }

  bool add_nodes(std::string_view row, std::size_t line, Intake& intake) const {
    const std::vector<Cells> readings = readings_of(row);
    if (readings.empty()) return false;
    const Cells& cells = readings.front();
    const std::string_view shown = cell(cells, "STATE");
    const auto* known = std::ranges::find_if(kNodeStates, [&](const Names& s) { return shown.starts_with(s.first); });
    const bool is_stamped =
        !has("TIMESTAMP") || parse_time(cell(cells, "TIMESTAMP")) || cell(cells, "TIMESTAMP") == "Unknown";
    if (has("STATE") ? known == kNodeStates.end() : !is_stamped) return false;

    std::string_view partition = cell(cells, "PARTITION");
    if (partition.ends_with('*')) partition.remove_suffix(1);
    SlurmRecord record = record_of(Kind::node, cells, kSinfoColumns, line);
    record.fields.emplace_back("Partitions", partition);
    if (has("STATE")) record.fields.emplace_back("State", known->second);
    if (shown.ends_with('*')) record.fields.emplace_back("StateFlags", "NOT_RESPONDING");
    intake.add(record, true);
    if (!partition.empty() && has("AVAIL")) {
      const std::string_view state = cell(cells, "AVAIL");
      intake.add({.kind = Kind::partition,
                  .fields = {{"PartitionName", partition},
                             {"State", state == "inact" ? "INACTIVE" : state},
                             {"MaxTime", cell(cells, "TIMELIMIT")}},
                  .line = line},
                 true);
    }
    return true;
  }

 private:
  [[nodiscard]] bool has(std::string_view column) const { return holds(columns_, column); }

  [[nodiscard]] std::string_view cell(const Cells& cells, std::string_view column) const {
    const auto found = std::ranges::find(columns_, column);
    return found == columns_.end() ? "" : cells[found - columns_.begin()];
  }

  [[nodiscard]] Cells cells_of(std::string_view row) const {
    Cells cells = separator_ == ' ' ? split_words(row) : split(row, separator_);
    for (std::string_view& each : cells) each = trim(each);
    return cells;
  }

  // A name and a reason can hold the separator. These are the ways to share the spare words between them.
  [[nodiscard]] std::vector<Cells> readings_of(std::string_view row) const {
    constexpr std::size_t kMostSpare = 64;
    const Cells words = cells_of(row);
    if (words.size() < columns_.size() || words.size() > columns_.size() + kMostSpare) return {};
    const std::size_t spare = words.size() - columns_.size();
    std::vector<Cells> readings;
    for (std::size_t in_name = 0; in_name <= (has("NAME") ? spare : 0); ++in_name) {
      std::size_t for_name = in_name;
      std::size_t for_reason = spare - in_name;
      std::size_t next = 0;
      Cells cells;
      for (const std::string_view column : columns_) {
        const std::size_t more = column == "NAME"             ? std::exchange(for_name, 0)
                                 : contains(column, "REASON") ? std::exchange(for_reason, 0)
                                                              : 0;
        cells.emplace_back(words[next].data(), words[next + more].data() + words[next + more].size());
        next += more + 1;
      }
      const std::string_view place = cell(cells, kNodesOrReason);
      if (next == words.size() && (place.starts_with('(') || !contains(place, " ")))
        readings.push_back(std::move(cells));
    }
    return readings;
  }

  [[nodiscard]] SlurmRecord record_of(Kind kind, const Cells& cells, std::span<const Names> keys,
                                      std::size_t line) const {
    SlurmRecord record{.kind = kind, .line = line};
    for (const auto& [column, key] : keys) {
      if (has(column)) record.fields.emplace_back(key, cell(cells, column));
    }
    return record;
  }

  // squeue -l cuts a state to eight letters.
  static std::string_view job_state(std::string_view shown) {
    const auto* found = std::ranges::find_if(kJobStates, [&](const Names& state) {
      return shown == state.first || shown == state.second || (shown.size() >= 7 && state.second.starts_with(shown));
    });
    return found == kJobStates.end() ? "" : found->second;
  }

  char separator_;
  Cells columns_;
};

}  // namespace

bool take_table(std::string_view& text, std::size_t line, Intake& intake) {
  std::string_view rest = text;
  const std::string_view heading = take_line(rest);
  if (heading.size() > kLongestHeading ||
      !(contains(heading, "JOBID") || contains(heading, "NODELIST") || contains(heading, "HOSTNAMES")))
    return false;
  const Table table(heading);
  if (!table.is_squeue() && !table.is_sinfo()) return false;
  intake.note_empty_list(table.is_squeue() ? Kind::job : Kind::node);

  // A name can break its row in two, so a stray line does not end the table. The start of other output does.
  for (text = rest; !rest.empty() && !intake.has_failed(); text = rest) {
    const std::string_view row = take_line(rest);
    ++line;
    if (trim(row).empty()) continue;
    if (table.is_squeue() ? table.add_job(row, line, intake) : table.add_nodes(row, line, intake)) continue;
    if (contains(row, "JOBID") || contains(row, "NODELIST") || contains(row, "HOSTNAMES") || contains(row, " = ") ||
        row.starts_with('{') || row.starts_with("No "))
      break;
  }
  return true;
}

}  // namespace gpuward::why_job
