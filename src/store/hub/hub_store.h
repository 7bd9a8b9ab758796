#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/fleet.h"
#include "model/fleet_jobs.h"

// The hubs' database, in SQLite or in PostgreSQL. Times are seconds since 1970.

namespace gpuward::fleet {

class Sql;

// How far a node's clock may be ahead, for what it tells of to count among the fleet's latest.
constexpr double kClockSlackSeconds = 600;

struct DatabaseAddress {
  std::string state_dir;  // for hub.db
  Text url;               // PostgreSQL's, in place of that
};

// One transaction. No other hub or command writes meanwhile. After an error its calls do nothing, and the transaction
// fails. Whatever it changes of what Changes holds gets a new revision.
class HubWriter {
 public:
  HubWriter(Sql& sql, double now) : sql_(sql), now_(now) {}

  // False if a token that is not revoked has that name, or if none has.
  bool add_token(const Token& token);
  bool revoke_token(const std::string& name);

  // To join again with the same credential changes nothing. A node that is `replaced` starts its serials afresh.
  enum class Joined { yes, already, replaced, name_is_taken, name_is_revoked, credential_is_taken, fleet_is_full };
  Joined join(const std::string& node, const std::string& credential_hash, bool may_replace, std::int64_t most_nodes);
  // False for a node that is not known. Forgetting one clears its incidents and ends its GPUs' stays; its past is kept.
  bool set_standing(const std::string& node, Standing standing);

  // Stores its profile and its records, unless the node has no longer that credential, or a report with as great a
  // serial has been stored. An open incident that the profile lacks is cleared.
  enum class Taken { yes, replayed, not_a_member };
  Taken take(const Report& report, const std::string& credential_hash);
  void note_heard(std::span<const std::pair<std::string, std::int64_t>> nodes);  // without a new revision

  // These give the new id. An order's is never less than the time in milliseconds, so no node ever sees one twice.
  std::int64_t add_order(const Order& order);
  std::int64_t add_silence(const Silence& silence);
  bool end_silence(std::int64_t id);
  void expire_orders(std::int64_t given_before);
  void audit(const AuditEntry& entry);

  // Makes the hub's open incidents whose keys begin with `family` match `findings`: opens, updates and clears them, and
  // sets `part_of` in their parts. Those that are as they were get no new revision. Parts that are still open stand for
  // themselves again when their whole clears.
  void reconcile(std::string_view family, std::span<const FleetFinding> findings);

  // As they are in this transaction; those that have gone are left out.
  std::vector<FleetIncident> incidents(std::span<const std::int64_t> ids);
  void set_told(const FleetIncident& incident);  // its `told` and `is_settled`
  void add_notice(const std::string& target, const std::string& body);
  void remove_notice(std::int64_t id);

  // Says that this hub is alive for that long, by the database's clock. One of the living leads, and stays the leader
  // for as long as it lives. On SQLite there is only one hub, and it leads at once.
  struct Company {
    bool leads = false;
    std::int64_t other_hubs = 0;
  };
  Company heartbeat(const std::string& hub, Seconds lease);
  void leave(const std::string& hub);
  void prove_room();  // fails unless the largest report could be stored
  void share(const std::string& hub, const std::vector<SharedPulse>& pulses);  // kept for a minute

  // Deletes a bounded batch of what ended before that time, and ends jobs that no node has told of for a day. True if
  // there may be more to do.
  bool prune(std::int64_t before);

  void finish();  // HubStore calls it, before it commits

 private:
  [[nodiscard]] std::int64_t second() const { return static_cast<std::int64_t>(now_); }
  void take_record(const std::string& node, const Text& cluster, const Record& record);
  void end_order(const std::string& node, const OrderResult& result);

  Sql& sql_;
  double now_;
  Number joined_nodes_;                  // counted once in a transaction
  std::set<std::int64_t> changed_jobs_;  // each is added up once, however many of its parts have come
};

struct IncidentQuery {
  Number id;
  Text node;  // those of many nodes too, if one of its own is a part
  Text gpu;   // a UUID
  Number part_of;
  Flag is_open;
  Number since;      // open at any time after this
  Number before_id;  // for the next page
  std::int64_t limit = 200;
};

// For the lists that come newest first.
struct PastQuery {
  Text node;
  Decimal since;
  Decimal until;
  std::int64_t limit = 200;
};

// A GPU that has had hardware faults in several nodes.
struct Traveller {
  Stay stay;  // where it is now
  std::vector<FleetIncident> faults;
};

// One connection, for one thread. Every call blocks, for a bounded time. A connection that has been lost is made again
// by the next call, and the first use migrates the schema. Errors never quote the URL, which may hold a password.
class HubStore {
 public:
  explicit HubStore(DatabaseAddress address);
  HubStore(const HubStore&) = delete;
  HubStore(HubStore&&) = delete;
  HubStore& operator=(const HubStore&) = delete;
  HubStore& operator=(HubStore&&) = delete;
  ~HubStore();

  // Once it has returned, neither a kill nor a power cut loses the change. A failure may still have been stored.
  Result<void> write(const std::function<void(HubWriter&)>& change);
  [[nodiscard]] bool is_connected() const;  // after a failure: whether the change was at fault, and not the database

  // Since the last call. It is whole at first, and after the connection has been made again. Cheap when there are none.
  // An incident that has been deleted comes as a settled one, with no finding.
  Result<Changes> changes();
  Result<std::vector<SharedPulse>> pulses_of_others(const std::string& hub);  // since the last call

  Result<std::vector<Token>> tokens();  // that are not revoked
  Result<std::vector<FleetIncident>> incidents(const IncidentQuery& query);
  Result<std::vector<NodeStep>> steps(const PastQuery& query);
  Result<std::vector<NodeTest>> tests(const PastQuery& query);
  Result<std::vector<Order>> orders(const PastQuery& query);
  Result<std::vector<AuditEntry>> audit(std::int64_t limit, Number before_id);
  Result<std::vector<Stay>> stays_in(const std::string& node);
  Result<std::vector<Stay>> stays_of(const std::string& uuid_prefix_or_serial);           // at most 200
  Result<std::vector<HubNotice>> notices(const std::string& target, std::int64_t limit);  // oldest first

  // The query's `owner` is not used. With an `id` it lists that job's runs, or an array's tasks, from the first.
  Result<FleetJobList> jobs(const JobQuery& query, const Text& node);
  // Each of its nodes' records goes to the sink, with `node` set. Nothing if there is no such job.
  Result<std::optional<FleetJobRow>> job(std::int64_t number, const std::function<void(JobRecord)>& sink);
  // Jobs whose id is `text`, or whose name or user begins with it, among the latest.
  Result<std::vector<FleetJobRow>> find_jobs(const std::string& text, std::int64_t limit);

  Result<std::vector<JobEnd>> job_ends(double since, std::int64_t limit);  // the latest
  Result<std::vector<Traveller>> travellers(std::int64_t since);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuward::fleet
