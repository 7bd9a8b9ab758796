#include <algorithm>

#include "store/hub/columns.h"
#include "store/hub/tables.h"

// From a node's report to the tables of each subject.

namespace gpuward::fleet {
namespace {

void update_member(Sql& sql, const Report& report, std::int64_t now) {
  if (!report.profile) {
    sql.send("UPDATE members SET serial = ?2, heard_at = ?3 WHERE name = ?1", {report.node, report.serial, now});
    return;
  }
  NodeProfile profile = *report.profile;
  profile.incidents.clear();
  sql.send(R"(
    UPDATE members SET serial = ?2, heard_at = ?3, cluster = ?4, profile_digest = ?5, profile = ?6,
      revision = CASE WHEN profile_digest = ?5 AND profile = ?6 THEN revision ELSE (SELECT * FROM next_revision) END
    WHERE name = ?1)",
           {report.node, report.serial, now, profile.cluster, report.pulse.profile_digest, encode(profile)});
}

}  // namespace

HubWriter::Taken HubWriter::take(const Report& report, const std::string& credential_hash) {
  const std::string& node = report.node;
  Number serial;
  Text cluster;
  std::vector<OpenIncident> were_open;
  std::vector<Claim> claims;
  sql_.send("SELECT serial, cluster, standing, credential_hash FROM members WHERE name = ?1", {node},
            [&](const Sql::Row& row) {
              if (row.text(2) != name_of(Standing::joined) || row.text(3) != as_key(credential_hash)) return;
              serial = row.number(0);
              cluster = row.text(1);
            });
  if (report.profile) {
    select_open_incidents(sql_, node, were_open);
    select_claims(sql_, node, *report.profile, claims);
  }
  sql_.wait();
  if (!serial) return Taken::not_a_member;
  if (report.serial <= serial) return Taken::replayed;

  update_member(sql_, report, second());
  if (report.profile) {
    cluster = report.profile->cluster;
    store_stays(sql_, node, *report.profile, claims, second());
    store_open_incidents(sql_, node, report.profile->incidents, were_open, now_);
  }
  for (const Record& record : report.records) take_record(node, cluster, record);

  const auto has = [&](auto member) {
    return std::ranges::any_of(report.records, [&](const Record& record) { return (record.*member).has_value(); });
  };
  if (has(&Record::incident) || !were_open.empty()) trim_incidents(sql_, node, second());
  if (has(&Record::step)) trim_steps(sql_, node);
  if (has(&Record::test)) trim_tests(sql_, node);
  return Taken::yes;
}

void HubWriter::take_record(const std::string& node, const Text& cluster, const Record& record) {
  if (record.incident) store_cleared_incident(sql_, node, *record.incident, now_);
  if (record.step) store_step(sql_, node, *record.step);
  if (record.test) store_test(sql_, node, *record.test);
  if (record.order) end_order(node, *record.order);
  // A step's use is part of its job's too.
  if (record.job && !record.job->workload.is_step) {
    store_job_part(sql_, node, cluster, *record.job, second(), changed_jobs_);
  }
}

}  // namespace gpuward::fleet
