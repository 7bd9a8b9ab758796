#include "agent/usage/slurm_watcher.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "codec/wire.h"

namespace gpuward {
namespace {

constexpr Seconds kLongestInquiry{120};
constexpr double kLongestCompletingSeconds = 120;  // the answer must come before the ledger closes the record
constexpr std::size_t kMostQuestions = 4096;

bool has_step_of(const std::vector<LocalStep>& steps, const std::string& job) {
  return std::ranges::binary_search(steps, job, {}, &LocalStep::job);
}

}  // namespace

SlurmWatcher::SlurmWatcher(EventLoop& loop, const Site& site, const std::vector<Gpu>& gpus, const Ledger& ledger,
                           std::function<void(const News&)> on_news)
    : site_(site),
      gpus_(gpus),
      ledger_(ledger),
      on_news_(std::move(on_news)),
      job_(loop),
      poll_timer_(loop, [this] { poll(); }),
      outcome_timer_(loop, [this] { ask_for_outcomes(); }) {}

const JobRecord* SlurmWatcher::find_running(const std::string& job) const {
  for (const JobRecord* record : ledger_.awaiting_their_end(WorkloadKind::slurm)) {
    if (record->workload.ref.id == job || record->workload.unique_id == job) return record;
  }
  return nullptr;
}

void SlurmWatcher::poll() {
  // Nodes that booted together should not ask together.
  poll_timer_.start(site_.config.jobs.slurm_poll * (0.75 + 0.25 * std::fmod(steady_seconds() * 1000, 1.0)));
  has_slurm_ = site_.slurm_conf().has_value();
  has_failed_ = false;
  questions_.about_node = true;
  for (const JobRecord* record : ledger_.awaiting_their_end(WorkloadKind::slurm)) {
    if (!has_step_of(steps_, record->workload.ref.id)) questions_.jobs.insert(record->workload.ref.id);
  }
  inquire_if_due();
}

void SlurmWatcher::note_steps(std::vector<LocalStep> steps) {
  if (steps == steps_) return;
  std::vector<LocalStep> lasting;
  std::ranges::set_intersection(steps, steps_, std::back_inserter(lasting));
  // One that has none of its earlier steps left is new, has ended, or has been requeued and begun again.
  for (const auto* list : {&steps, &steps_}) {
    for (const LocalStep& step : *list) {
      const JobRecord* known = find_running(step.job);
      if (!has_step_of(lasting, step.job) || (known != nullptr && !known->has_allocation))
        questions_.jobs.insert(step.job);
    }
  }
  questions_.about_steps = questions_.about_steps || steps.size() > lasting.size();
  steps_ = std::move(steps);
  inquire_if_due();
}

void SlurmWatcher::ask_about(const std::string& job) {
  questions_.jobs.insert(job);
  inquire_if_due();
}

void SlurmWatcher::ask_about_unless_known(const std::string& job) {
  if (find_running(job) == nullptr && !being_asked_.contains(job)) ask_about(job);
}

void SlurmWatcher::inquire_if_due() {
  if (!has_slurm_) questions_ = {};
  while (questions_.jobs.size() > kMostQuestions) questions_.jobs.erase(questions_.jobs.begin());
  const bool is_due = !questions_.jobs.empty() || questions_.about_steps || questions_.about_node;
  if (!is_due || has_failed_ || job_.is_busy()) return;
  auto child =
      Child::fork([&](const LineSink& send) { send(wire::encode(inquire(site_, questions_, gpus_, ledger_))); });
  being_asked_ = std::exchange(questions_.jobs, {});
  questions_.about_steps = questions_.about_node = false;
  job_.start(std::move(child), kLongestInquiry, [this](const Result<Job::End>& end) { end_inquiry(end); });
}

// With growing pauses, since an epilog can be slow on any of a job's nodes.
void SlurmWatcher::await_outcomes(const std::vector<Sighting>& sightings) {
  for (const Sighting& sighting : sightings) {
    if (!sighting.ended_at || sighting.workload.outcome) continue;
    completing_.insert(sighting.workload.ref.id);
    outcome_timer_.start_by(Seconds(std::clamp(precise_time_now() - *sighting.ended_at, 2.0, 30.0)));
  }
}

void SlurmWatcher::ask_for_outcomes() {
  const std::set<std::string> jobs = std::exchange(completing_, {});
  for (const JobRecord* record : ledger_.announced(WorkloadKind::slurm)) {
    const Workload& job = record->workload;
    if (jobs.contains(job.ref.id) && !job.outcome && !record->devices.empty() &&
        record->ended_at > precise_time_now() - kLongestCompletingSeconds)
      questions_.jobs.insert(job.ref.id);
  }
  inquire_if_due();
}

void SlurmWatcher::end_inquiry(const Result<Job::End>& end) {
  auto answers = end.and_then([](const Job::End& ended) { return wire::decode<SlurmAnswers>(ended.last_line); });
  if (!answers) {
    answers = {.gpus_in_use = questions_.gpus_in_use,
               .news = {.problem = end ? "asking Slurm " + end->how.describe() : end.error().message}};
  }
  for (const std::string& job : std::exchange(being_asked_, {})) {
    if (!holds(answers->answered, job)) questions_.jobs.insert(job);
  }
  questions_.gpus_in_use = answers->gpus_in_use;
  if (answers->spool_folder) spool_folder_ = answers->spool_folder;
  await_outcomes(answers->news.sightings);
  has_failed_ = answers->news.problem.has_value();
  inquire_if_due();
  on_news_(answers->news);
}

}  // namespace gpuward
