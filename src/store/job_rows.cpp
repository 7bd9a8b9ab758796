#include "store/job_rows.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace gpuward::job_rows {
namespace {

constexpr double kMillionths = 1e6;

Number whole(Decimal value, double factor = 1) {
  constexpr double kLargest = 9e18;
  return value ? Number(std::llround(std::clamp(*value * factor, -kLargest, kLargest))) : std::nullopt;
}

}  // namespace

Number milliseconds(Decimal seconds) {
  return whole(seconds, 1000);
}

void insert(Database& database, const JobRow& row, bool is_closed) {
  const Workload& who = row.workload;
  database.run(fmt::format("INSERT OR REPLACE INTO jobs ({}, is_closed) VALUES "
                           "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                           kColumns),
               {milliseconds(row.gpu_s),
                milliseconds(row.wasted_s),
                whole(row.energy_j),
                who.uid,
                who.user,
                who.account,
                Text(name_of(who.ref.kind)),
                milliseconds(row.started_at),
                milliseconds(row.ended_at),
                Number(who.is_step),
                who.partition,
                who.name,
                who.ref.id,
                who.alias,
                who.unique_id,
                who.restarts,
                milliseconds(row.elapsed_s),
                row.gpus,
                whole(row.utilization, kMillionths),
                whole(row.sm_activity, kMillionths),
                whole(row.memory_mib),
                whole(row.peak_memory_mib),
                milliseconds(row.gap_s),
                Number(row.is_estimate),
                row.diagnoses,
                who.name_space,
                who.owner,
                who.containers.empty() ? Text() : join(who.containers, " "),
                who.outcome,
                Number(is_closed)});
}

JobRow read(const Database::Row& row) {
  int column = 0;
  const auto number = [&] { return row.number(column++); };
  const auto text = [&] { return row.text(column++); };
  const auto decimal = [&](double divisor) {
    const Number value = number();
    return value ? Decimal(static_cast<double>(*value) / divisor) : std::nullopt;
  };
  JobRow job;
  Workload& who = job.workload;
  job.gpu_s = decimal(1000).value_or(0);
  job.wasted_s = decimal(1000);
  job.energy_j = decimal(1);
  who.uid = number();
  who.user = text();
  who.account = text();
  who.ref.kind = enum_named<WorkloadKind>(text().value_or("")).value_or(WorkloadKind::process);
  job.started_at = decimal(1000).value_or(0);
  job.ended_at = decimal(1000);
  who.is_step = number() == 1;
  who.partition = text();
  who.name = text();
  who.ref.id = text().value_or("");
  who.alias = text();
  who.unique_id = text();
  who.restarts = number();
  job.elapsed_s = decimal(1000).value_or(0);
  job.gpus = number().value_or(0);
  job.utilization = decimal(kMillionths);
  job.sm_activity = decimal(kMillionths);
  job.memory_mib = decimal(1);
  job.peak_memory_mib = decimal(1);
  job.gap_s = decimal(1000).value_or(0);
  job.is_estimate = number() == 1;
  job.diagnoses = text().value_or("");
  who.name_space = text();
  who.owner = text();
  for (const std::string_view name : split_words(row.view(column++).value_or(""))) who.containers.emplace_back(name);
  who.outcome = text();
  return job;
}

}  // namespace gpuward::job_rows
