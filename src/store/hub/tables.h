#pragma once

#include <set>
#include <span>

#include "store/hub/hub_store.h"
#include "store/hub/sql.h"

// What HubStore and HubWriter need of each subject's tables. All of it runs within a transaction.

namespace gpuward::fleet {

// Those that give a list by reference only send their query, and it is filled at the next wait().
// `where` is a condition that may use ?1.
void select_tokens(Sql& sql, std::string_view where, Number value, std::vector<Token>& tokens);
void select_members(Sql& sql, std::string_view where, Number value, std::vector<Member>& members);
void select_silences(Sql& sql, std::string_view where, Number value, std::vector<Silence>& silences);
void select_orders(Sql& sql, std::string_view where, Sql::Values values, std::vector<Order>& orders);
void select_incidents(Sql& sql, std::string_view where, Sql::Values values, std::vector<FleetIncident>& incidents);

// A node's own incidents.
struct OpenIncident {
  std::int64_t id = 0;
  std::int64_t id_on_node = 0;
  std::int64_t opened_at = 0;
};
void select_open_incidents(Sql& sql, const std::string& node, std::vector<OpenIncident>& open);
void store_open_incidents(Sql& sql, const std::string& node, std::span<const Incident> incidents,
                          std::span<const OpenIncident> were_open, double now);
void store_cleared_incident(Sql& sql, const std::string& node, const Incident& incident, double now);
void clear_incidents_of_forgotten(Sql& sql, const std::string& node, std::int64_t now);
void trim_incidents(Sql& sql, const std::string& node, std::int64_t now);

// A hub may hold an incident that is deleted, so word of each deletion is kept for a while.
constexpr std::int64_t kDeletionsKeptS = 3600;
void delete_incidents(Sql& sql, std::string_view where, Sql::Values values, std::int64_t now, Sql::OnRow on_each = {});
void select_deleted_incidents(Sql& sql, std::int64_t since_revision, std::vector<FleetIncident>& incidents);
std::vector<FleetIncident> find_incidents(Sql& sql, const IncidentQuery& query);

// A stay that a node's last profile listed, or another node's stay of a GPU that the new profile lists.
struct Claim {
  std::int64_t id = 0;
  std::string uuid;
  std::string node;
  std::string gpu;  // as it is stored
  bool is_open = false;
  Number node_heard_at;
};
void select_claims(Sql& sql, const std::string& node, const NodeProfile& profile, std::vector<Claim>& claims);
void store_stays(Sql& sql, const std::string& node, const NodeProfile& profile, std::span<const Claim> claims,
                 std::int64_t now);
void end_stays(Sql& sql, const std::string& node, std::int64_t now);
std::vector<Stay> find_stays_in(Sql& sql, const std::string& node);
std::vector<Stay> find_stays_of(Sql& sql, const std::string& uuid_prefix_or_serial);
std::vector<Traveller> find_travellers(Sql& sql, std::int64_t since);

void store_step(Sql& sql, const std::string& node, const Step& step);
void store_test(Sql& sql, const std::string& node, const TestRun& run);
void trim_steps(Sql& sql, const std::string& node);
void trim_tests(Sql& sql, const std::string& node);
std::vector<NodeStep> find_steps(Sql& sql, const PastQuery& query);
std::vector<NodeTest> find_tests(Sql& sql, const PastQuery& query);
std::vector<Order> find_orders(Sql& sql, const PastQuery& query);
std::vector<AuditEntry> find_audit(Sql& sql, std::int64_t limit, Number before_id);

std::vector<HubNotice> find_notices(Sql& sql, const std::string& target, std::int64_t limit);
std::vector<SharedPulse> find_pulses(Sql& sql, const std::string& hub, std::int64_t& last_id);

// A job's `ended_ms` while it runs, so that "since" is one range of an index.
constexpr std::int64_t kStillRunning = 1'000'000'000'000'000'000;
constexpr double kMillionths = 1e6;  // in which shares are stored

// `changed` gains the jobs that must be added up again.
void store_job_part(Sql& sql, const std::string& node, const Text& cluster, const JobRecord& record, std::int64_t now,
                    std::set<std::int64_t>& changed);
void add_up_jobs(Sql& sql, const std::set<std::int64_t>& numbers);
FleetJobList list_fleet_jobs(Sql& sql, const JobQuery& query, const Text& node);
std::optional<FleetJobRow> read_fleet_job(Sql& sql, std::int64_t number, const std::function<void(JobRecord)>& sink);
std::vector<FleetJobRow> search_fleet_jobs(Sql& sql, const std::string& text, std::int64_t limit);
std::vector<JobEnd> find_job_ends(Sql& sql, double since, std::int64_t limit);

}  // namespace gpuward::fleet
