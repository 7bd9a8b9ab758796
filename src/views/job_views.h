#pragma once

#include <functional>
#include <span>
#include <string>

#include "model/fleet_jobs.h"
#include "views/style.h"

namespace gpuward {

enum class JobFormat { text, json, csv };

// A list of workloads or groups. As JSON or CSV it is handed out in pieces, so that any length fits in memory.
class JobListWriter {
 public:
  using Out = std::function<void(std::string_view)>;
  enum class Scope { node, fleet };  // which kind of row it is given

  JobListWriter(JobFormat format, std::optional<JobGrouping> grouping, Style style, Out out, Scope scope = Scope::node);

  void add(const JobRow& row);
  void add(const fleet::FleetJobRow& row);
  void add(const JobGroup& group);
  void finish(const JobAnswer& answer);

 private:
  void add_cells(const auto& cells);
  [[nodiscard]] std::string closing_text(const JobAnswer& answer) const;

  JobFormat format_;
  std::optional<JobGrouping> grouping_;
  Style style_;
  Out out_;
  std::string pending_;
  Table table_;
  std::int64_t count_ = 0;
  bool has_estimates_ = false;
  bool has_gaps_ = false;
};

std::string rows_table(const std::vector<JobRow>& rows, std::string_view heading, const Style& style);
std::string parts_table(std::span<const fleet::JobPart> parts, const Style& style);

// These take an answer that has a record. As CSV a job is a row for each of its GPUs.
std::string render_job_text(const JobAnswer& answer, const Style& style);
std::string render_job_json(const JobAnswer& answer);
std::string render_job_csv(const JobAnswer& answer);

// Where one of the devices of the job's record is.
fleet::DevicePlace place_of(const DeviceUse& use, const fleet::FleetJob& job);

// A job across its nodes, whose record the answer has too. As CSV it is a row for each node.
std::string render_job_text(const JobAnswer& answer, const fleet::FleetJob& job, const Style& style);
std::string render_job_json(const JobAnswer& answer, const fleet::FleetJob& job);
std::string render_job_csv(const fleet::FleetJob& job);

std::string render_comparison_text(const JobAnswer& run, const JobAnswer& other, const Style& style);
std::string render_comparison_json(const JobAnswer& run, const JobAnswer& other);
std::string render_comparison_csv(const JobAnswer& run, const JobAnswer& other);
inline std::string render_comparison(const JobAnswer& run, const JobAnswer& other, JobFormat format,
                                     const Style& style) {
  return format == JobFormat::json  ? render_comparison_json(run, other)
         : format == JobFormat::csv ? render_comparison_csv(run, other)
                                    : render_comparison_text(run, other, style);
}

// "Slurm job 12", "Container 3f2a9c1b77d0".
std::string title_of(const Workload& workload);

// One short line, with none of the user's own text.
std::string summarise_job(const JobRecord& record);

}  // namespace gpuward
