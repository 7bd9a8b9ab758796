#include "slurm/why/read.h"

#include <algorithm>
#include <array>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/job_id.h"

namespace gpuward::why_job {
namespace {

using Kind = SlurmRecord::Kind;

constexpr std::size_t kMostExpandedBytes = std::size_t{256} << 20;

constexpr auto kSettings =
    std::to_array<std::string_view>({"AccountingStorageEnforce", "Licenses", "MaxMemPerNode", "PriorityType",
                                     "PrivateData", "SchedulerType", "SelectTypeParameters"});

constexpr auto kEmptyLists = std::to_array<std::pair<std::string_view, Kind>>({
    {"No reservations in the system", Kind::reservation},
    {"No licenses configured", Kind::licence},
    {"No jobs in the system", Kind::job},
    {"Current Association Manager state", Kind::association},
});

// A line of `scontrol show config`, or one that says that there is nothing to show.
void read_lone_line(std::string_view line, Intake& intake) {
  line = trim(line);
  for (const auto& [words, kind] : kEmptyLists) {
    if (line.starts_with(words)) intake.note_empty_list(kind);
  }
  const std::string_view key = take_word(line);
  if (holds(kSettings, key) && take_word(line) == "=") intake.add_setting(key, trim(line));
}

void read_other(std::string_view text, std::size_t line, Intake& intake) {
  while (!text.empty() && !intake.has_failed()) {
    const std::string_view before = text;
    if (!take_json(text, line, intake) && !take_table(text, line, intake)) read_lone_line(take_line(text), intake);
    line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }
}

}  // namespace

void Intake::add(const SlurmRecord& record, bool is_row) {
  if (has_failed_) return;
  Origin origin{
      .place = fmt::format("{}:{}", source_, record.line), .is_row = is_row, .doubt = std::string(record.doubt)};
  switch (record.kind) {
    case Kind::job:
      return add_job(record, std::move(origin));
    case Kind::node:
      return add_nodes(record, std::move(origin));
    case Kind::partition:
      cluster_.add(std::string(record["PartitionName"]), partition_of(record, std::move(origin)));
      break;
    case Kind::reservation:
      cluster_.reservations[std::string(record["ReservationName"])] = reservation_of(record);
      cluster_.reservations_seen = true;
      break;
    case Kind::licence:
      cluster_.licences[std::string(record["LicenseName"])] = {
          parse_count(record["Total"]), parse_count(record["Used"]), parse_count(record["Reserved"])};
      break;
    case Kind::association:
      cluster_.associations.push_back(association_of(record));
      break;
    case Kind::qos:
      cluster_.qos[std::string(record["QOS"].substr(0, record["QOS"].find('(')))] = limits_of(record);
      break;
  }
  if (++known_ > kMostOthers + cluster_.jobs.size() + cluster_.nodes.size() && !is_row)
    refuse(record.line, fmt::format("there are more than {} records besides jobs and nodes", kMostOthers));
}

void Intake::add_job(const SlurmRecord& record, Origin origin) {
  if (!is_job_id(record["JobId"]))
    return skip(record.line, fmt::format("'{}' is no job ID", record["JobId"].substr(0, 40)));
  if (record["JobState"].empty())
    return skip(record.line, fmt::format("job {} has no state; its record is cut short", record["JobId"]));
  if (cluster_.jobs.size() == kMostJobs)
    return refuse(record.line, fmt::format("there are more than {} jobs", kMostJobs));
  cluster_.add(job_of(record, std::move(origin)));
  ++known_;
}

// A row of sinfo stands for all the nodes of its host list.
void Intake::add_nodes(const SlurmRecord& record, Origin origin) {
  if (!origin.is_row && record["State"].empty()) {
    return skip(record.line,
                fmt::format("node {} has no state; its record is cut short", record["NodeName"].substr(0, 40)));
  }
  const auto names = expand_host_list(record["NodeName"]);
  if (!names) return refuse(record.line, names.error().message);
  std::size_t bytes = 128;
  for (const auto& [key, value] : record.fields) bytes += key == "NodeName" ? 0 : value.size();
  if (names->size() > 1) expanded_bytes_ += names->size() * bytes;
  if (expanded_bytes_ > kMostExpandedBytes) return refuse(record.line, "its host lists expand to more than 256 MiB");
  Node node = node_of(record, std::move(origin));
  for (const std::string& name : *names) {
    if (cluster_.nodes.size() == kMostNodes && cluster_.node(name) == nullptr)
      return refuse(record.line, fmt::format("there are more than {} nodes", kMostNodes));
    node.name = name;
    cluster_.add(node);
  }
  ++known_;
}

void Intake::add_setting(std::string_view key, std::string_view value) {
  cluster_.config[std::string(key)] = to_lower(value);
  ++known_;
}

void Intake::note_empty_list(Kind kind) {
  cluster_.reservations_seen = cluster_.reservations_seen || kind == Kind::reservation;
  ++known_;
}

void Intake::refuse(std::size_t line, std::string_view why) {
  if (!std::exchange(has_failed_, true)) error_.reset();
  skip(line, why);
}

void Intake::skip(std::size_t line, std::string_view why) {
  if (!error_) error_ = Error{fmt::format("{}:{}: {}", source_, line, why)};
}

Result<std::size_t> Intake::outcome() const {
  if (error_) return fail(*error_);
  return known_;
}

Result<std::size_t> read_output(std::string_view text, std::string_view source, Cluster& cluster) {
  Intake intake(cluster, source);
  read_slurm_records(text, {[&](const SlurmRecord& record) { intake.add(record); },
                            [&](std::string_view lines, std::size_t line) { read_other(lines, line, intake); }});
  return intake.outcome();
}

}  // namespace gpuward::why_job
