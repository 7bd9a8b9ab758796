#include "hub/database_link.h"

#include <cmath>

#include "base/journal.h"
#include "net/secrets.h"

namespace gpuward::fleet {
namespace {

constexpr Seconds kPoll{0.1};  // for what other hubs and commands have changed
constexpr Seconds kRetry{0.5};
constexpr Seconds kHeartbeat{2};
constexpr Seconds kLease{8};
constexpr std::size_t kMostInTransaction = 256;
constexpr std::size_t kMostUnsharedPulses = 20'000;

// It changes when the clock is set, and when the machine has slept.
double clock_offset() {
  return precise_time_now() - steady_seconds();
}

}  // namespace

// One visit to the database. The writing thread has it to itself meanwhile.
struct DatabaseLink::Round {
  double started_at = 0;
  std::vector<Waiting> writes;
  std::vector<std::function<void()>> awaiting_news;
  std::vector<SharedPulse> own_pulses;
  bool beats = false;
  bool has_company = false;
  bool follows_a_problem = false;

  std::vector<Result<void>> outcomes;  // beside `writes`
  std::optional<HubWriter::Company> company;
  Result<Changes> changes;
  std::vector<SharedPulse> other_pulses;
  Text problem;
};

DatabaseLink::DatabaseLink(EventLoop& loop, DatabaseAddress address, Handlers handlers)
    : address_(std::move(address)),
      handlers_(std::move(handlers)),
      hub_id_(make_secret("").substr(0, 16)),
      write_store_(address_),
      read_store_(address_),
      timer_(loop, [this] { start_round(); }),
      writer_(loop),
      reader_(loop) {}

Result<void> DatabaseLink::start() {
  Round round{.started_at = steady_seconds(), .beats = true};
  run_round(round);
  if (round.problem) return fail("{}", *round.problem);
  end_round(round);
  return {};
}

void DatabaseLink::stop(std::function<void()> done) {
  is_stopping_ = true;
  leads_until_ = 0;
  writer_.run([this] { return write_store_.write([this](HubWriter& writer) { writer.leave(hub_id_); }); },
              [done = std::move(done)](const Result<void>& /*left*/) { done(); });
}

void DatabaseLink::write(Change change, Done done) {
  waiting_.push_back({std::move(change), std::move(done)});
  if (!problem_) timer_.start_by(Seconds(0));
}

void DatabaseLink::share(SharedPulse pulse) {
  if (has_company() && pulses_.size() < kMostUnsharedPulses) pulses_.push_back(std::move(pulse));
}

void DatabaseLink::once_current(std::function<void()> done) {
  awaiting_news_.push_back(std::move(done));
}

void DatabaseLink::start_round() {
  if (writer_.unfinished() > 0 || is_stopping_) return;
  const double now = steady_seconds();
  const auto round = std::make_shared<Round>(Round{.started_at = now,
                                                   .awaiting_news = std::exchange(awaiting_news_, {}),
                                                   .own_pulses = std::exchange(pulses_, {}),
                                                   .beats = now >= next_heartbeat_at_,
                                                   .has_company = has_company(),
                                                   .follows_a_problem = problem_.has_value()});
  // While the database is away, all that wait learn so at once.
  for (; !waiting_.empty() && (problem_ || round->writes.size() < kMostInTransaction); waiting_.pop_front())
    round->writes.push_back(std::move(waiting_.front()));
  writer_.run(
      [this, round] {
        run_round(*round);
        return true;
      },
      [this, round](bool /*ran*/) { end_round(*round); });
}

void DatabaseLink::run_round(Round& round) {
  const auto keep_house = [&](HubWriter& writer) {
    // A full disk takes a heartbeat, and is not back for that.
    if (round.follows_a_problem) writer.prove_room();
    if (round.beats) round.company = writer.heartbeat(hub_id_, kLease);
    writer.share(hub_id_, round.own_pulses);
  };
  Result<void> written;
  if (round.beats || !round.writes.empty() || !round.own_pulses.empty()) {
    written = write_store_.write([&](HubWriter& writer) {
      for (const Waiting& each : round.writes) each.change(writer);
      keep_house(writer);
    });
  }
  round.outcomes.assign(round.writes.size(), written);
  // One node's change must not cost the others theirs.
  if (!written && !round.writes.empty() && write_store_.is_connected()) {
    round.beats = true;
    written = write_store_.write(keep_house);
    for (std::size_t i = 0; written && i < round.writes.size() && write_store_.is_connected(); ++i)
      round.outcomes[i] = write_store_.write(round.writes[i].change);
  }
  if (!written) {
    round.company.reset();
    round.problem = written.error().message;
  }
  round.changes = written || write_store_.is_connected() ? write_store_.changes() : fail(written.error());
  if (!round.changes) round.problem = round.changes.error().message;
  if (round.has_company && !round.problem)
    round.other_pulses = write_store_.pulses_of_others(hub_id_).value_or(std::vector<SharedPulse>());
}

void DatabaseLink::end_round(Round& round) {
  const double now = steady_seconds();
  if (round.problem.has_value() != problem_.has_value())
    journal("{}", round.problem ? "cannot use the database: " + *round.problem : "the database is back");
  if (round.problem || is_in_a_break()) sound_since_ = now;
  clock_offset_ = clock_offset();
  problem_ = round.problem;
  round_ended_at_ = now;
  if (problem_) leads_until_ = next_heartbeat_at_ = 0;
  if (round.company && !problem_) {
    leads_until_ = round.company->leads && !is_stopping_ ? round.started_at + (kLease - kHeartbeat).count() : 0;
    next_heartbeat_at_ = round.started_at + kHeartbeat.count();
    // Its nodes need time to find another hub, and a new one's pulses to come.
    if (std::exchange(other_hubs_, round.company->other_hubs) != round.company->other_hubs) sound_since_ = now;
  }

  if (round.changes) handlers_.on_changes(std::move(*round.changes));
  if (!round.other_pulses.empty()) handlers_.on_pulses(std::move(round.other_pulses));
  for (std::size_t i = 0; i < round.writes.size(); ++i) {
    if (round.writes[i].done) round.writes[i].done(round.outcomes[i]);
  }
  for (const auto& done : round.awaiting_news) done();
  timer_.start(problem_ ? kRetry : waiting_.empty() ? kPoll : Seconds(0));
}

bool DatabaseLink::leads() const {
  return steady_seconds() < leads_until_;
}

// A hub that was stopped or cut off has missed pulses, and to one whose clock is set it seems so. It must not take
// their nodes for silent.
bool DatabaseLink::is_in_a_break() const {
  constexpr double kLeastClockStep = 2;
  return problem_ || Seconds(steady_seconds() - round_ended_at_) > kLease ||
         std::abs(clock_offset() - clock_offset_) > kLeastClockStep;
}

Seconds DatabaseLink::sound_for() const {
  return is_in_a_break() ? Seconds(0) : Seconds(steady_seconds() - sound_since_);
}

}  // namespace gpuward::fleet
