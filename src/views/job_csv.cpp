#include "usage/figures.h"
#include "views/job_cells.h"
#include "views/job_views.h"

namespace gpuward {

std::string render_job_csv(const JobAnswer& answer) {
  const JobRecord& record = answer.record.value();
  const auto with_job = [&](const DeviceUse& use) {
    Cells cells = cells_of(use);
    cells.insert(cells.begin(), {"id", record.workload.short_id()});
    return cells;
  };
  std::string out;
  append_csv_heading(with_job({}), out);
  for (const DeviceUse* use : Figures(record).devices) append_csv_row(with_job(*use), out);
  return out;
}

std::string render_job_csv(const fleet::FleetJob& job) {
  std::string out;
  append_csv_heading(cells_of(fleet::JobPart{}), out);
  for (const fleet::JobPart& part : job.parts) append_csv_row(cells_of(part), out);
  return out;
}

std::string render_comparison_csv(const JobAnswer& run, const JobAnswer& other) {
  std::string out;
  append_csv_heading(cells_of(Contrast{}), out);
  for (const Contrast& contrast : compare(run.record.value(), other.record.value()))
    append_csv_row(cells_of(contrast), out);
  return out;
}

}  // namespace gpuward
