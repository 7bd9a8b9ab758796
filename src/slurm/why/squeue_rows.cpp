#include "slurm/why/squeue_rows.h"

#include <random>

#include "base/text.h"
#include "slurm/why/job_id.h"
#include "slurm/why/read.h"

namespace gpuward::why_job {

SqueueFormat::SqueueFormat(Fields fields)
    : columns_{{"JobID", "JobId"},
               {"ArrayJobID", "ArrayJobId"},
               {"ArrayTaskID", "ArrayTaskId"},
               {"HetJobID", "HetJobId"},
               {"HetJobOffset", "HetJobOffset"},
               {"Name", "JobName"},
               {"State", "JobState"},
               {"Reason", "Reason"}} {
  if (fields == Fields::standing) {
    columns_.insert(columns_.end(), {{"UserName", "UserId"},
                                     {"Partition", "Partition"},
                                     {"PriorityLong", "Priority"},
                                     {"EndTime", "EndTime"},
                                     {"NodeList", "NodeList"},
                                     {"Licenses", "Licenses"},
                                     {"Dependency", "Dependency"}});
  } else {
    columns_.insert(columns_.end(), {{"tres-per-node", "TresPerNode"},
                                     {"tres-per-job", "TresPerJob"},
                                     {"tres-per-task", "TresPerTask"},
                                     {"tres-per-socket", "TresPerSocket"},
                                     {"cpus-per-tres", "CpusPerTres"},
                                     {"mem-per-tres", "MemPerTres"}});
  }
  std::random_device random;
  mark_ = fmt::format("|{:08x}{:08x}", random(), random());
}

std::vector<std::string> SqueueFormat::command(const std::vector<std::string>& filters) const {
  std::vector<std::string> formats;
  formats.reserve(columns_.size());
  for (const auto& [column, key] : columns_) formats.push_back(fmt::format("{}:{}", column, mark_));
  std::vector<std::string> command{"squeue", "--noheader", "--all", "--Format=" + join(formats, ",")};
  command.insert(command.end(), filters.begin(), filters.end());
  return command;
}

std::vector<Job> SqueueFormat::read(std::string_view output) const {
  std::vector<Job> jobs;
  SlurmRecord record;
  for (auto end = output.find(mark_); end != std::string_view::npos && jobs.size() < kMostJobs;
       end = output.find(mark_)) {
    std::string_view value = output.substr(0, end);
    output.remove_prefix(end + mark_.size());
    if (record.fields.empty()) value = value.substr(value.rfind('\n') + 1);  // a warning may come before a row
    record.fields.emplace_back(columns_[record.fields.size()].second, value);
    if (record.fields.size() < columns_.size()) continue;
    if (is_job_id(record["JobId"])) jobs.push_back(job_of(record, {.place = "squeue", .is_row = true}));
    record.fields.clear();
  }
  return jobs;
}

}  // namespace gpuward::why_job
