#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "store/hub/columns.h"
#include "store/hub/tables.h"

// A whole job's row, from those of its parts.

namespace gpuward::fleet {
namespace {

struct Whole {
  JobRow row;
  std::int64_t node_count = 0;
  std::int64_t started_ms = 0;
  std::int64_t reach_ms = 0;
  Number has_failed;
  std::vector<std::string> diagnoses;
};

// Sums are of doubles, which cannot overflow. A part that has had no GPU time yet weighs next to nothing.
const std::string& sums_of_parts() {
  const auto sum = [](std::string_view column) { return fmt::format("sum(CAST({} AS DOUBLE PRECISION))", column); };
  const auto mean = [](std::string_view column) {
    return fmt::format("sum({0} * {1}) / sum(CASE WHEN {0} IS NOT NULL THEN {1} END)", column,
                       "(CAST(gpu_ms AS DOUBLE PRECISION) + 1e-6)");
  };
  static const std::string statement = fmt::format(
      "SELECT count(DISTINCT node), min(started_ms), max(reach_ms), max(is_running), max(has_failed), sum(gpus), "
      "{}, {}, {}, {}, {}, {}, max(peak_memory_mib), max(gap_ms), max(is_estimate) FROM job_parts WHERE job = ?1",
      sum("gpu_ms"), sum("wasted_ms"), sum("energy_j"), mean("utilization"), mean("sm_activity"), mean("memory_mib"));
  return statement;
}

void read_sums(const Sql::Row& row, Whole& whole) {
  // Rounded, so that the order in which a database adds makes no difference.
  const auto figure = [&](int column, double factor) { return scaled_down(as_whole(row.decimal(column)), factor); };
  const bool is_running = row.flag(3);
  whole.node_count = row.integer(0);
  whole.started_ms = row.integer(1);
  whole.reach_ms = row.integer(2);
  whole.has_failed = is_running ? Number() : row.number(4);
  JobRow& job = whole.row;
  job.started_at = static_cast<double>(whole.started_ms) / 1000;
  if (!is_running) job.ended_at = static_cast<double>(whole.reach_ms) / 1000;
  job.elapsed_s = static_cast<double>(whole.reach_ms - whole.started_ms) / 1000;
  job.gpus = row.integer(5);
  job.gpu_s = figure(6, 1000).value_or(0);
  job.wasted_s = figure(7, 1000);
  job.energy_j = figure(8, 1);
  job.utilization = figure(9, kMillionths);
  job.sm_activity = figure(10, kMillionths);
  job.memory_mib = figure(11, 1);
  job.peak_memory_mib = figure(12, 1);
  job.gap_s = figure(13, 1000).value_or(0);
  job.is_estimate = row.flag(14);
}

void select_whole(Sql& sql, std::int64_t number, Whole& whole) {
  sql.send(sums_of_parts(), {number}, [&whole](const Sql::Row& row) { read_sums(row, whole); });
  sql.send(R"(
    SELECT workload FROM job_records
    WHERE part = (SELECT id FROM job_parts WHERE job = ?1 ORDER BY precedence DESC, started_ms, node, name LIMIT 1))",
           {number}, [&whole](const Sql::Row& row) { whole.row.workload = decoded<Workload>(row, 0); });
  sql.send("SELECT DISTINCT diagnoses FROM job_parts WHERE job = ?1 AND diagnoses <> '' ORDER BY diagnoses", {number},
           [&whole](const Sql::Row& row) {
             const std::string ids = row.string(0);
             for (const std::string_view id : split_words(ids)) add_once(whole.diagnoses, id);
           });
}

void store_whole(Sql& sql, std::int64_t number, Whole& whole) {
  JobRow& job = whole.row;
  const Workload& who = job.workload;
  job.diagnoses = join(whole.diagnoses, " ");
  sql.send(R"(
    UPDATE jobs SET started_ms = ?2, reach_ms = ?3, ended_ms = ?4, gpu_ms = ?5, wasted_ms = ?6, energy_j = ?7,
      has_failed = ?8, kind = ?9, uid = ?10, user_name = ?11, account = ?12, partition_name = ?13, namespace = ?14,
      owner = ?15, name = ?16, id = ?17, alias = ?18, unique_id = ?19
    WHERE number = ?1)",
           {number, whole.started_ms, whole.reach_ms, job.ended_at ? whole.reach_ms : kStillRunning, as_ms(job.gpu_s),
            as_ms(job.wasted_s), as_whole(job.energy_j), whole.has_failed, Text(name_of(who.ref.kind)), who.uid,
            optional_key(who.user), optional_key(who.account), optional_key(who.partition),
            optional_key(who.name_space), optional_key(who.owner), optional_key(who.name), as_key(who.ref.id),
            optional_key(who.alias), optional_key(who.unique_id)});
  sql.send(R"(
    INSERT INTO job_rows (number, node_count, body) VALUES (?1, ?2, ?3)
    ON CONFLICT (number) DO UPDATE SET node_count = ?2, body = ?3)",
           {number, whole.node_count, encode(job)});
}

}  // namespace

void add_up_jobs(Sql& sql, const std::set<std::int64_t>& numbers) {
  if (numbers.empty()) return;
  std::map<std::int64_t, Whole> wholes;
  for (const std::int64_t number : numbers) select_whole(sql, number, wholes[number]);
  sql.wait();
  for (auto& [number, whole] : wholes) {
    if (whole.node_count > 0) {
      store_whole(sql, number, whole);
    } else {
      sql.send("DELETE FROM jobs WHERE number = ?1", {number});
    }
  }
}

}  // namespace gpuward::fleet
