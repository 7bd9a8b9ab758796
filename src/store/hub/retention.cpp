#include <algorithm>

#include "store/hub/columns.h"
#include "store/hub/tables.h"

namespace gpuward::fleet {
namespace {

constexpr std::int64_t kBatch = 1000;
constexpr std::int64_t kUntoldForS = 86400;

struct Expiry {
  std::string_view table;
  std::string_view condition;  // ?1 is the time in seconds, and ?2 in milliseconds
};
constexpr auto kExpiries = std::to_array<Expiry>({
    {"stays", "left_at < ?1"},
    {"steps", "at_ms < ?2"},
    {"tests", "at_ms < ?2"},
    {"orders", "ended_at < ?1"},
    {"silences", "ends_at < ?1"},
    {"audit", "done_at < ?1"},
    {"notices", "made_at < ?1"},
    {"pulses", "at_ms < ?2"},
});

// A job goes after its parts, which may be too many for one batch.
constexpr std::string_view kDeleteParts = R"(
  DELETE FROM job_parts WHERE id IN (
    SELECT id FROM job_parts WHERE job IN (SELECT number FROM jobs WHERE ended_ms < ?2 ORDER BY ended_ms LIMIT ?3)
    LIMIT ?3)
  RETURNING 1)";
constexpr std::string_view kDeleteJobs = R"(
  DELETE FROM jobs WHERE number IN (
    SELECT number FROM jobs WHERE ended_ms < ?2 ORDER BY ended_ms LIMIT ?3)
  AND NOT EXISTS (SELECT 1 FROM job_parts WHERE job = number)
  RETURNING 1)";

}  // namespace

bool HubWriter::prune(std::int64_t before) {
  std::int64_t most_rows = 0;
  const auto run = [&](std::string_view statement) {
    std::int64_t rows = 0;
    sql_.query(statement, {before, as_ms(static_cast<double>(before)), kBatch}, [&](const Sql::Row&) { ++rows; });
    most_rows = std::max(most_rows, rows);
  };
  for (const Expiry& expiry : kExpiries) {
    run(fmt::format("DELETE FROM {0} WHERE id IN (SELECT id FROM {0} WHERE {1} LIMIT ?3) RETURNING 1", expiry.table,
                    expiry.condition));
  }
  run(kDeleteParts);
  run(kDeleteJobs);

  std::int64_t incidents = 0;
  std::int64_t deletions = 0;
  delete_incidents(sql_, "cleared_at < ?1 LIMIT ?2", {before, kBatch}, second(), [&](const Sql::Row&) { ++incidents; });
  sql_.query(R"(
    DELETE FROM deleted_incidents WHERE id IN (SELECT id FROM deleted_incidents WHERE deleted_at < ?1 LIMIT ?2)
    RETURNING 1)",
             {second() - kDeletionsKeptS, kBatch}, [&](const Sql::Row&) { ++deletions; });

  // They are not closed, so their nodes can still tell how they went on.
  std::int64_t untold = 0;
  sql_.query(R"(
    UPDATE job_parts SET is_running = 0
    WHERE id IN (SELECT id FROM job_parts WHERE is_running = 1 AND told_at < ?1 LIMIT ?2) RETURNING job)",
             {second() - kUntoldForS, kBatch}, [&](const Sql::Row& row) {
               ++untold;
               changed_jobs_.insert(row.integer(0));
             });
  return std::max({most_rows, incidents, deletions, untold}) >= kBatch;
}

}  // namespace gpuward::fleet
