#include <algorithm>

#include "fleet/job_identity.h"
#include "store/hub/columns.h"
#include "store/hub/tables.h"
#include "usage/figures.h"

// Finds the job that a node's record is part of. A `reach` is an end, or how far one that runs has been told of.

namespace gpuward::fleet {
namespace {

constexpr auto kSlackMs = static_cast<std::int64_t>(kJobSlackSeconds * 1000);

struct Part {
  std::string node;
  std::string name;
  std::string job_key;
  std::int64_t started_ms = 0;
  std::int64_t reach_ms = 0;
  bool is_running = false;
  bool is_closed = false;
};

struct Surroundings {
  Number job;  // that the part has been in
  bool is_closed = false;
  std::set<std::int64_t> overlapping;  // the jobs with its key that are known to have run with it
  Number still_running;                // the latest that may have
};

Surroundings look_around(Sql& sql, const Part& part) {
  Surroundings around;
  sql.send(R"(
    SELECT job, is_closed, (SELECT job_key FROM jobs WHERE number = job) FROM job_parts
    WHERE node = ?1 AND name = ?2 AND started_ms = ?3)",
           {part.node, part.name, part.started_ms}, [&](const Sql::Row& row) {
             around.job = row.number(0);
             around.is_closed = row.flag(1);
             if (row.text(2) == part.job_key) around.overlapping.insert(row.integer(0));
           });
  const std::int64_t from = part.started_ms - kSlackMs;
  sql.query(
      "SELECT number, reach_ms FROM jobs WHERE job_key = ?1 AND ended_ms >= ?2 AND started_ms <= ?3 ORDER BY number",
      {part.job_key, from, part.reach_ms + kSlackMs}, [&](const Sql::Row& row) {
        if (row.integer(1) >= from) around.overlapping.insert(row.integer(0));
        around.still_running = row.number(0);
      });
  return around;
}

// Enough for other parts to find the job, until it is added up.
void widen(Sql& sql, std::int64_t job, std::int64_t started_ms, std::int64_t reach_ms, std::int64_t ended_ms) {
  sql.send(fmt::format("UPDATE jobs SET started_ms = {0}(started_ms, ?2), reach_ms = {1}(reach_ms, ?3), "
                       "ended_ms = {1}(ended_ms, ?4) "
                       "WHERE number = ?1 AND (started_ms > ?2 OR reach_ms < ?3 OR ended_ms < ?4)",
                       sql.is_postgres() ? "least" : "min", sql.is_postgres() ? "greatest" : "max"),
           {job, started_ms, reach_ms, ended_ms});
}

void merge(Sql& sql, std::int64_t job, std::int64_t other) {
  std::array<std::int64_t, 3> span{};
  sql.send("UPDATE job_parts SET job = ?1 WHERE job = ?2", {job, other});
  sql.query("DELETE FROM jobs WHERE number = ?1 RETURNING started_ms, reach_ms, ended_ms", {other},
            [&](const Sql::Row& row) {
              span = {row.integer(0), row.integer(1), row.integer(2)};
            });
  widen(sql, job, span[0], span[1], span[2]);
}

std::int64_t job_for(Sql& sql, const Part& part, const Surroundings& around, const Text& cluster) {
  const std::int64_t ended_ms = part.is_running ? kStillRunning : part.reach_ms;
  const Number job = around.overlapping.empty() ? around.still_running : *around.overlapping.begin();
  if (!job) {
    constexpr std::string_view kAdd = R"(
      INSERT INTO jobs (job_key, cluster, started_ms, reach_ms, ended_ms)
      VALUES (?1, ?2, ?3, ?4, ?5) RETURNING number)";
    return sql.number(kAdd, {part.job_key, optional_key(cluster), part.started_ms, part.reach_ms, ended_ms})
        .value_or(0);
  }
  // Parts come in any order, so this one may bridge what looked like separate jobs.
  for (const std::int64_t other : around.overlapping) {
    if (other != job) merge(sql, *job, other);
  }
  widen(sql, *job, part.started_ms, part.reach_ms, ended_ms);
  return *job;
}

// The job is described as by the part that knows most.
std::int64_t precedence_of(const Workload& who, Flag failed) {
  return (failed == true ? 8 : 0) + (who.outcome ? 4 : 0) + (who.name ? 2 : 0) + (who.user ? 1 : 0);
}

// Thousands go into one answer.
std::string encode_for_lists(const Workload& who) {
  constexpr std::size_t kLargest = 16 << 10;
  Workload whole = whole_of(who);
  if (std::string json = encode(whole); json.size() <= kLargest) return json;
  whole.containers.clear();
  whole.grants.clear();
  whole.labels.clear();
  return encode(whole);
}

}  // namespace

void store_job_part(Sql& sql, const std::string& node, const Text& cluster, const JobRecord& record, std::int64_t now,
                    std::set<std::int64_t>& changed) {
  const Workload& who = record.workload;
  const Part part{
      .node = node,
      .name = as_key(fmt::format("{}/{}", name_of(who.ref.kind), who.ref.id)),
      .job_key = as_key(job_key(who, node, cluster)),
      .started_ms = *as_ms(record.started_at),
      .reach_ms = std::max(*as_ms(record.started_at), *as_ms(record.ended_at.value_or(record.accounted_to))),
      .is_running = !record.ended_at,
      .is_closed = record.ended_at && !record.may_return};
  const Surroundings around = look_around(sql, part);
  if (around.is_closed && !part.is_closed) return;
  const std::int64_t job = job_for(sql, part, around, cluster);
  changed.insert(job);
  if (around.job) changed.insert(*around.job);

  const JobRow row = row_of(record);
  const Flag failed = has_failed(record);
  sql.send(R"(
    INSERT INTO job_parts (node, name, started_ms, job, reach_ms, is_running, is_closed, has_failed, told_at, gpus,
      gpu_ms, wasted_ms, energy_j, utilization, sm_activity, memory_mib, peak_memory_mib, gap_ms, is_estimate,
      diagnoses, precedence)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21)
    ON CONFLICT (node, name, started_ms) DO UPDATE SET job = ?4, reach_ms = ?5, is_running = ?6, is_closed = ?7,
      has_failed = ?8, told_at = ?9, gpus = ?10, gpu_ms = ?11, wasted_ms = ?12, energy_j = ?13, utilization = ?14,
      sm_activity = ?15, memory_mib = ?16, peak_memory_mib = ?17, gap_ms = ?18, is_estimate = ?19, diagnoses = ?20,
      precedence = ?21)",
           {node,
            part.name,
            part.started_ms,
            job,
            part.reach_ms,
            Number(part.is_running),
            Number(part.is_closed),
            failed ? Number(*failed) : Number(),
            now,
            row.gpus,
            as_ms(std::max(0.0, row.gpu_s)),
            as_ms(row.wasted_s),
            as_whole(row.energy_j),
            as_whole(row.utilization, kMillionths),
            as_whole(row.sm_activity, kMillionths),
            as_whole(row.memory_mib),
            as_whole(row.peak_memory_mib),
            as_ms(row.gap_s),
            Number(row.is_estimate),
            row.diagnoses,
            precedence_of(who, failed)});
  sql.send(R"(
    INSERT INTO job_records (part, workload, body)
    SELECT id, ?4, ?5 FROM job_parts WHERE node = ?1 AND name = ?2 AND started_ms = ?3
    ON CONFLICT (part) DO UPDATE SET workload = ?4, body = ?5)",
           {node, part.name, part.started_ms, encode_for_lists(who), encode(record)});
}

}  // namespace gpuward::fleet
