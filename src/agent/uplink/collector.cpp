#include "agent/uplink/collector.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "fleet/node_profile.h"
#include "store/job_store.h"
#include "store/lab_store.h"
#include "store/life_cycle_store.h"
#include "store/test_store.h"

namespace gpuward::uplink {
namespace {

using fleet::Record;

std::string bookmark_key(std::string_view source) {
  return fmt::format("{}{}", Outbox::kBookmark, source);
}

Bookmark bookmark_in(const Outbox& outbox, std::string_view source) {
  const std::string note = outbox.note(bookmark_key(source)).value_or("");
  std::string_view rest = note;
  Bookmark bookmark{parse_integer(take_word(rest)).value_or(0)};
  rest = trim(rest);
  std::from_chars(rest.data(), rest.data() + rest.size(), bookmark.hash);
  return bookmark;
}

// True if the bookmark has moved.
template <class T>
bool put(Outbox& outbox, std::string_view source, Page<T> page, std::optional<T> Record::*member) {
  if (page.end == bookmark_in(outbox, source)) return false;
  std::vector<Record> records;
  for (T& each : page.records) {
    Record record;
    record.*member = std::move(each);
    records.push_back(fleet::trimmed(std::move(record)));
  }
  outbox.add(records, {{bookmark_key(source), fmt::format("{} {}", page.end.number, page.end.hash)}});
  return true;
}

std::string key_of(const JobRecord& job) {
  return fmt::format("{} {} {}", name_of(job.workload.ref.kind), job.workload.ref.id, job.started_at);
}

// Until word of a job comes, it is known only from its processes, and its start and even its id may yet change.
bool has_its_final_key(const JobRecord& job) {
  constexpr double kLatestWordSeconds = 180;
  return job.is_announced || job.workload.ref.kind == WorkloadKind::process ||
         (!job.ended_at && job.seen_at - job.started_at > kLatestWordSeconds);
}

}  // namespace

bool Collector::Watch::has_changed() {
  std::string stamp;
  bool is_settled = true;
  for (const std::string& path : {path_, path_ + "-wal"}) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) status = {};
    stamp += fmt::format("{} {} {}.{} ", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    // A file's time is coarse, so a second write may follow under the same one.
    is_settled = is_settled && std::abs(unix_time_now() - status.st_mtim.tv_sec) > 1;
  }
  return std::exchange(stamp_, is_settled ? stamp : "") != stamp;
}

Collector::Collector(std::string state_dir, Outbox& outbox)
    : state_dir_(std::move(state_dir)),
      outbox_(outbox),
      steps_(state_dir_ + "/life-cycle.db"),
      tests_(state_dir_ + "/tests.db"),
      finished_jobs_(JobStore(state_dir_).path()),
      running_jobs_(JobStore(state_dir_).path()),
      lab_watch_(LabStore(state_dir_).path()) {}

void Collector::start_over() {
  for (Watch* watch : {&steps_, &tests_, &finished_jobs_}) watch->look_again();
}

void Collector::collect_steps() {
  auto steps = LifeCycleStore(state_dir_).read_steps(bookmark_in(outbox_, "steps").number);
  if (!steps) steps_.look_again();
  if (!steps || steps->empty()) return;
  const Bookmark end{steps->back().id};
  put(outbox_, "steps", Page<Step>{std::move(*steps), end}, &Record::step);
}

bool Collector::collect_tests() {
  auto page = TestStore(state_dir_).read_runs_after(bookmark_in(outbox_, "tests"), 16);
  const bool has_moved = page && put(outbox_, "tests", std::move(*page), &Record::test);
  if (!page || has_moved) tests_.look_again();
  return has_moved;
}

bool Collector::collect_jobs() {
  auto page = JobStore(state_dir_).read_closed_after(bookmark_in(outbox_, "jobs"), 32);
  if (page) {
    // What was said of a job while it was open must not follow its final record.
    for (const JobRecord& job : page->records)
      std::erase_if(open_jobs_, [&](const Record& open) { return open.job && key_of(*open.job) == key_of(job); });
  }
  const bool has_moved = page && put(outbox_, "jobs", std::move(*page), &Record::job);
  if (!page || has_moved) finished_jobs_.look_again();
  return has_moved;
}

void Collector::list_open_jobs() {
  constexpr double kRepeatSeconds = 300;
  auto jobs = JobStore(state_dir_).read_open();
  if (!jobs) return running_jobs_.look_again();
  for (const Record& unsent : std::exchange(open_jobs_, {})) {
    if (unsent.job) told_.erase(key_of(*unsent.job));
  }
  const std::map<std::string, Told> earlier = std::exchange(told_, {});
  for (JobRecord& job : *jobs) {
    if (!has_its_final_key(job)) continue;
    const Told now{fmt::format("{} {} {} {}", job.ended_at.has_value(), job.workload.outcome.value_or(""),
                               job.strikes.size(), job.devices.size()),
                   steady_seconds()};
    const auto told = earlier.find(key_of(job));
    const bool is_due = told == earlier.end() || told->second.state != now.state ||
                        (!job.ended_at && now.at - told->second.at >= kRepeatSeconds);
    told_[key_of(job)] = is_due ? now : told->second;
    if (is_due) open_jobs_.push_back(fleet::trimmed({.job = std::move(job)}));
  }
}

bool Collector::collect(bool with_finished_jobs) {
  if (outbox_.has_room() && steps_.has_changed()) collect_steps();
  const bool has_more_tests = outbox_.has_room() && tests_.has_changed() && collect_tests();
  const bool has_more_jobs = with_finished_jobs && outbox_.has_room() && finished_jobs_.has_changed() && collect_jobs();
  if (!has_more_jobs && running_jobs_.has_changed()) list_open_jobs();
  return has_more_tests || has_more_jobs;
}

const std::vector<fleet::LabGroup>& Collector::lab() {
  if (!lab_watch_.has_changed()) return lab_;
  const auto lab = LabStore(state_dir_).read();
  if (lab) lab_ = fleet::lab_groups_of(*lab);
  if (!lab) lab_watch_.look_again();
  return lab_;
}

}  // namespace gpuward::uplink
