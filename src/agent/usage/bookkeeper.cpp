#include "agent/usage/bookkeeper.h"

#include <unistd.h>

#include <algorithm>

#include "agent/usage/lab_survey.h"
#include "base/journal.h"
#include "base/lists.h"
#include "codec/status_codec.h"

namespace gpuward {
namespace {

constexpr Seconds kSaveInterval{30};
constexpr Seconds kSaveIntervalAtRest{3600};  // for what has grown too old
constexpr Seconds kLeastBetweenSaves{0.5};
constexpr Seconds kLongestSave{120};
constexpr Seconds kLongestQuery{20};
constexpr std::size_t kMostUnstored = 2000;
constexpr std::int64_t kRowsPerAnswer = 2000;
constexpr std::int64_t kMostQueriesPerUser = 4;
constexpr std::size_t kMostQueries = 64;

// A child says its result in one line, and fails after it if that is an error.
void send_result(const Result<std::string>& result, const LineSink& send) {
  send(result ? *result : result.error().message);
  if (!result) ::_exit(1);
}

Result<std::string> result_of(const Result<Job::End>& end) {
  if (!end) return fail(end.error());
  if (end->how.succeeded()) return end->last_line;
  return fail("{}", end->last_line.empty() ? "its process " + end->how.describe() : end->last_line);
}

}  // namespace

Bookkeeper::Bookkeeper(EventLoop& loop, const std::string& state_dir, const JobsConfig& config, Ledger& ledger,
                       std::function<void(Checkpoint)> on_late_load)
    : state_dir_(state_dir),
      store_(state_dir),
      config_(config),
      ledger_(ledger),
      on_late_load_(std::move(on_late_load)),
      save_job_(loop),
      query_job_(loop),
      save_timer_(loop, [this] { start_save(); }),
      query_timer_(loop, [this] { start_query(); }) {}

void Bookkeeper::note_problem(Text problem) {
  if (problem != problem_)
    journal("{}", problem ? "cannot keep the jobs' records: " + *problem : "the jobs' records are being kept again");
  problem_ = std::move(problem);
}

Checkpoint Bookkeeper::load() {
  auto checkpoint = store_.load();
  has_loaded_ = checkpoint.has_value();
  if (!checkpoint) note_problem(checkpoint.error().message);
  save_timer_.start_by(kSaveInterval);
  return std::move(checkpoint).value_or(Checkpoint{});
}

void Bookkeeper::save_by(Seconds delay) {
  save_timer_.start_by(std::max(delay, Seconds(saved_at_ - steady_seconds()) + kLeastBetweenSaves));
}

void Bookkeeper::save_then(std::function<void()> done) {
  after_save_.push_back(std::move(done));
  save_by(Seconds(0));
}

Result<void> Bookkeeper::write() const {
  return store_.save(ledger_.settled(precise_time_now()), closed_, {config_.keep, config_.max_mib});
}

void Bookkeeper::start_save() {
  if (save_job_.is_busy()) return save_timer_.start(kLeastBetweenSaves);
  saved_at_ = steady_seconds();
  append(closed_, ledger_.take_closed());
  if (closed_.size() > kMostUnstored) {
    journal("dropping the {} oldest of the records that wait to be stored", closed_.size() - kMostUnstored);
    closed_.erase(closed_.begin(), closed_.end() - kMostUnstored);
  }
  save_timer_.start(ledger_.is_empty() && closed_.empty() && !problem_ ? kSaveIntervalAtRest : kSaveInterval);
  const auto finish = [waiting = std::exchange(after_save_, {})] {
    for (const auto& done : waiting) done();
  };
  // Nothing is written over a checkpoint that has not been read.
  if (!has_loaded_) {
    if (Checkpoint late = load(); !late.records.empty()) on_late_load_(std::move(late));
    if (!has_loaded_) return finish();
  }
  auto child =
      Child::fork([this](const LineSink& send) { send_result(write().map([] { return std::string(); }), send); });
  save_job_.start(std::move(child), kLongestSave, [this, finish](const Result<Job::End>& end) {
    const auto saved = result_of(end);
    note_problem(saved ? Text() : saved.error().message);
    saved ? closed_.clear() : save_timer_.start_by(kSaveInterval);
    finish();
  });
}

void Bookkeeper::save_here() {
  append(closed_, ledger_.take_closed());
  if (!has_loaded_ || (ledger_.is_empty() && closed_.empty())) return;
  save_job_.abandon();
  if (const auto saved = write(); !saved) note_problem(saved.error().message);
}

void Bookkeeper::answer(JobQuery query, Text problem, Answer reply) {
  const auto is_theirs = [&](const Waiting& other) { return other.query.owner == query.owner; };
  if (queries_.size() >= kMostQueries || std::ranges::count_if(queries_, is_theirs) >= kMostQueriesPerUser)
    return reply(fail("the agent has too many queries waiting; try again"));
  query.limit = std::clamp<std::int64_t>(query.limit.value_or(kRowsPerAnswer), 0, kRowsPerAnswer);
  queries_.push_back({std::move(query), std::move(problem), std::move(reply)});
  start_query();
}

void Bookkeeper::start_query() {
  if (queries_.empty()) return;
  if (query_job_.is_busy()) return query_timer_.start(Seconds(0.02));
  Waiting next = std::move(queries_.front());
  queries_.pop_front();
  query_timer_.start(Seconds(0));
  auto child = Child::fork([&](const LineSink& send) {
    if (next.query.owner) next.query.owners_groups = lab_groups_of(*next.query.owner, state_dir_);
    send_result(store_.answer(next.query).map([&](JobAnswer found) {
      found.problem = next.problem;
      return to_json(found);
    }),
                send);
  });
  query_job_.start(std::move(child), kLongestQuery,
                   [reply = std::move(next.reply)](const Result<Job::End>& end) { reply(result_of(end)); });
}

}  // namespace gpuward
