#include "store/hub/hub_store.h"

#include <algorithm>

#include "store/hub/schema.h"
#include "store/hub/tables.h"

namespace gpuward::fleet {
namespace {

using Purpose = Sql::Purpose;

Changes read_changes(Sql& sql, Number known) {
  Changes changes{.revision = sql.number("SELECT revision FROM last_revision").value_or(0)};
  if (changes.revision == known) return changes;
  // A revision goes backwards when a backup is restored.
  changes.is_whole = !known || changes.revision < known;
  const auto where = [&](std::string_view is_current) { return changes.is_whole ? is_current : "revision > ?1"; };
  select_tokens(sql, where("is_revoked = 0"), known, changes.tokens);
  select_members(sql, where("standing <> 'forgotten'"), known, changes.members);
  select_incidents(sql, where("is_settled = 0"), {known}, changes.incidents);
  if (!changes.is_whole) select_deleted_incidents(sql, *known, changes.incidents);
  select_silences(sql, where("ends_at > ?1"), changes.is_whole ? unix_time_now() : known, changes.silences);
  select_orders(sql, where("ended_at IS NULL"), {known}, changes.orders);
  sql.wait();
  std::ranges::sort(changes.incidents, {}, &FleetIncident::id);
  std::ranges::sort(changes.orders, {}, &Order::id);
  return changes;
}

}  // namespace

struct HubStore::State {
  DatabaseAddress address;
  std::unique_ptr<Sql> sql;
  bool is_sound = false;
  // How far this connection has read.
  Number revision;
  double revision_read_at = 0;
  std::int64_t last_pulse = 0;

  Result<void> connect() {
    auto opened = address.url ? open_postgres(*address.url) : open_sqlite(address.state_dir);
    if (!opened) return fail(opened.error());
    if (auto migrated = migrate(**opened); !migrated) return migrated;
    sql = std::move(*opened);
    revision.reset();
    last_pulse = 0;
    return {};
  }

  // A connection may have died since its last use, or a frozen hub may have had to be put out. As nothing has been done
  // yet, it is safe to try again.
  Result<void> begin(Purpose purpose) {
    for (bool may_retry = address.url.has_value();; may_retry = false) {
      if (auto connected = sql ? Result<void>() : connect(); !connected) return connected;
      sql->begin(purpose);
      auto begun = check_schema(*sql);
      if (begun) return begun;
      if (!sql->roll_back()) sql.reset();
      if (!may_retry) return begun;
    }
  }

  Result<void> transact(Purpose purpose, const std::function<void(Sql&)>& work) {
    is_sound = false;
    if (const auto begun = begin(purpose); !begun) return failure(begun.error());
    // Should `work` throw, the connection goes, and its transaction with it.
    std::unique_ptr<Sql> held = std::move(sql);
    work(*held);
    held->commit();
    const auto error = held->error();
    is_sound = !error || held->roll_back();
    if (is_sound) sql = std::move(held);
    return error ? failure(*error) : Result<void>();
  }

  template <class Read>
  auto read(Read read, Purpose purpose = Purpose::search) -> Result<std::invoke_result_t<Read, Sql&>> {
    std::invoke_result_t<Read, Sql&> value;
    if (const auto done = transact(purpose, [&](Sql& open) { value = read(open); }); !done) return fail(done.error());
    return value;
  }

  [[nodiscard]] Result<void> failure(const Error& error) const {
    return fail("{}: {}", address.url ? "PostgreSQL" : address.state_dir + "/hub.db", error.message);
  }
};

HubStore::HubStore(DatabaseAddress address) : state_(std::make_unique<State>()) {
  state_->address = std::move(address);
}

HubStore::~HubStore() = default;

void HubWriter::finish() {
  add_up_jobs(sql_, std::exchange(changed_jobs_, {}));
  sql_.send(R"(
    UPDATE last_revision SET revision = revision + 1
    WHERE revision < (SELECT max(revision) FROM tokens) OR revision < (SELECT max(revision) FROM members)
       OR revision < (SELECT max(revision) FROM incidents) OR revision < (SELECT max(revision) FROM silences)
       OR revision < (SELECT max(revision) FROM orders) OR revision < (SELECT max(revision) FROM deleted_incidents))");
}

Result<void> HubStore::write(const std::function<void(HubWriter&)>& change) {
  return state_->transact(Purpose::write, [&](Sql& sql) {
    HubWriter writer(sql, precise_time_now());
    change(writer);
    writer.finish();
  });
}

bool HubStore::is_connected() const {
  return state_->is_sound;
}

Result<Changes> HubStore::changes() {
  // A hub that has been frozen for so long may have missed a deletion.
  const double now = precise_time_now();
  if (2 * (now - std::exchange(state_->revision_read_at, now)) > kDeletionsKeptS) state_->revision.reset();
  auto changes = state_->read([&](Sql& sql) { return read_changes(sql, state_->revision); }, Purpose::poll);
  if (changes) state_->revision = changes->revision;
  return changes;
}

Result<std::vector<SharedPulse>> HubStore::pulses_of_others(const std::string& hub) {
  return state_->read([&](Sql& sql) { return find_pulses(sql, hub, state_->last_pulse); }, Purpose::poll);
}

Result<std::vector<Token>> HubStore::tokens() {
  return state_->read([](Sql& sql) {
    std::vector<Token> tokens;
    select_tokens(sql, "is_revoked = 0", {}, tokens);
    sql.wait();
    return tokens;
  });
}

Result<std::vector<FleetIncident>> HubStore::incidents(const IncidentQuery& query) {
  return state_->read([&](Sql& sql) { return find_incidents(sql, query); });
}

Result<std::vector<NodeStep>> HubStore::steps(const PastQuery& query) {
  return state_->read([&](Sql& sql) { return find_steps(sql, query); });
}

Result<std::vector<NodeTest>> HubStore::tests(const PastQuery& query) {
  return state_->read([&](Sql& sql) { return find_tests(sql, query); });
}

Result<std::vector<Order>> HubStore::orders(const PastQuery& query) {
  return state_->read([&](Sql& sql) { return find_orders(sql, query); });
}

Result<std::vector<AuditEntry>> HubStore::audit(std::int64_t limit, Number before_id) {
  return state_->read([&](Sql& sql) { return find_audit(sql, limit, before_id); });
}

Result<std::vector<Stay>> HubStore::stays_in(const std::string& node) {
  return state_->read([&](Sql& sql) { return find_stays_in(sql, node); });
}

Result<std::vector<Stay>> HubStore::stays_of(const std::string& uuid_prefix_or_serial) {
  return state_->read([&](Sql& sql) { return find_stays_of(sql, uuid_prefix_or_serial); });
}

Result<std::vector<HubNotice>> HubStore::notices(const std::string& target, std::int64_t limit) {
  return state_->read([&](Sql& sql) { return find_notices(sql, target, limit); });
}

Result<FleetJobList> HubStore::jobs(const JobQuery& query, const Text& node) {
  return state_->read([&](Sql& sql) { return list_fleet_jobs(sql, query, node); });
}

Result<std::optional<FleetJobRow>> HubStore::job(std::int64_t number, const std::function<void(JobRecord)>& sink) {
  return state_->read([&](Sql& sql) { return read_fleet_job(sql, number, sink); });
}

Result<std::vector<FleetJobRow>> HubStore::find_jobs(const std::string& text, std::int64_t limit) {
  return state_->read([&](Sql& sql) { return search_fleet_jobs(sql, text, limit); });
}

Result<std::vector<JobEnd>> HubStore::job_ends(double since, std::int64_t limit) {
  return state_->read([&](Sql& sql) { return find_job_ends(sql, since, limit); });
}

Result<std::vector<Traveller>> HubStore::travellers(std::int64_t since) {
  return state_->read([&](Sql& sql) { return find_travellers(sql, since); });
}

}  // namespace gpuward::fleet
