#include "agent/usage/accountant.h"

#include <algorithm>

#include "base/journal.h"
#include "base/lists.h"
#include "codec/wire.h"
#include "formats/scrape_fields.h"
#include "sources/live_node.h"
#include "store/lab_store.h"
#include "tenancy/trespass.h"

namespace gpuward {
namespace {

constexpr Seconds kLongestCensus{20};
constexpr Seconds kPatience{3};  // for someone who waits for fresh records
constexpr std::size_t kMostWaiting = 256;

}  // namespace

Accountant::Accountant(EventLoop& loop, Site site, const AgentStatus& status)
    : site_(std::move(site)),
      status_(status),
      bookkeeper_(loop, site_.state_dir, site_.config.jobs, ledger_,
                  [this](Checkpoint late) { open_ledger(std::move(late)); }),
      slurm_(loop, site_, status.report.gpus, ledger_,
             [this](const News& news) {
               take(news, slurm_problem_, "Slurm");
               if (census_at_ == 0 || !news.is_empty()) census_soon(Seconds(1));
               release_waiting(false);
             }),
      pods_(loop, site_, status.report.gpus, ledger_, [this](const PodSurvey& survey) { take(survey); }),
      census_job_(loop),
      census_timer_(loop, [this] { start_census(); }),
      patience_timer_(loop, [this] { release_waiting(true); }) {}

void Accountant::start() {
  open_ledger(bookkeeper_.load());
}

void Accountant::open_ledger(Checkpoint checkpoint) {
  ledger_ = Ledger(std::move(checkpoint), read_boot_id(site_.root), read_host_name(site_.root));
  docker_ = {};
}

void Accountant::on_verdict(const std::vector<Change>& changes, bool has_new_round) {
  const Config& config = site_.config;
  const double now = precise_time_now();
  const std::vector<Blow> blows = blows_.find(status_, changes, now, config.agent.thresholds.confirm.count());
  for (const Blow& blow : blows) ledger_.add_blow(blow);
  if (!blows.empty() && !ledger_.is_at_rest()) bookkeeper_.save_by(Seconds(1));
  // While one GPU hangs no round is whole, and the others go on all the same.
  if (has_new_round || Seconds(steady_seconds() - round_at_) > 1.4 * config.agent.interval) add_round();
}

void Accountant::add_round() {
  constexpr double kLongestWaitSeconds = 30;
  std::vector<const Gpu*> fresh;
  for (GpuRef gpu = 0; gpu < status_.report.gpus.size(); ++gpu) {
    if (status_.is_fresh(gpu) && status_.report.gpus[gpu].uuid) fresh.push_back(&status_.report.gpus[gpu]);
  }
  // The counters come some seconds after a new process's first samples, and only they can bridge the gap before it.
  const bool has_counters = std::ranges::all_of(fresh, [](const Gpu* gpu) { return gpu->telemetry.has_value(); });
  if (fresh.empty() || has_counters) counters_missing_since_.reset();
  if (!has_counters && !counters_missing_since_) counters_missing_since_ = steady_seconds();
  if (fresh.empty() || (counters_missing_since_ && steady_seconds() - *counters_missing_since_ < kLongestWaitSeconds))
    return;

  round_at_ = steady_seconds();
  if (ledger_.add_round(fresh, status_.report.driver_version, {precise_time_now(), round_at_},
                        site_.config.agent.interval.count())) {
    census_soon(Seconds(1));
    bookkeeper_.save_by(Seconds(5));
  }
  confirm_pods_at_work();
  // Allocations name GPUs by number, so nothing is asked until it is known which those are.
  if (std::exchange(knows_gpus_, true)) return;
  slurm_.start();
  census_soon(Seconds(0));
}

// A deleted pod leaves no word of when it ended, and is taken to have ended when it was last seen.
void Accountant::confirm_pods_at_work() {
  for (const auto& [pid, who] : ledger_.occupants()) {
    if (who && who->owner && who->owner->kind == WorkloadKind::pod) ledger_.confirm(*who->owner, precise_time_now());
  }
}

void Accountant::on_end_of_job(const std::string& job) {
  ledger_.confirm({WorkloadKind::slurm, job}, precise_time_now());
  slurm_.ask_about(job);
}

void Accountant::census_soon(Seconds least_gap) {
  if (knows_gpus_) census_timer_.start_by(std::max(Seconds(census_at_ - steady_seconds()) + least_gap, Seconds(0)));
}

bool Accountant::needs_a_look_at_processes() const {
  constexpr double kLongestUnchecked = 60;  // for a PID that has gone to another process
  const auto& occupants = ledger_.occupants();
  const double now = steady_seconds();
  return std::ranges::any_of(occupants, [](const auto& entry) { return !entry.second; }) ||
         (!scopes_.all().empty() && now >= std::min(next_look_at_, census_at_ + kLongestUnchecked));
}

void Accountant::start_census() {
  if (census_job_.is_busy()) return census_timer_.start(Seconds(0.1));
  census_timer_.start(site_.config.jobs.interval);
  append(awaiting_its_end_, std::exchange(awaiting_census_, {}));
  scopes_.drop_ended(ledger_);
  pods_.look_soon();
  const Text socket = docker::find_socket(site_.config.jobs.docker_socket, site_.root);
  const bool has_lab = path_exists(LabStore(site_.state_dir).path());
  if (!has_lab) lab_ = {};
  if (!socket && !has_lab && !slurm_.spool_folder() && !needs_a_look_at_processes()) return release_waiting(false);

  census_at_ = steady_seconds();
  const auto work = [&](const LineSink& send) {
    take_census(
        {site_.root, status_.report.gpus, ledger_, scopes_, socket, docker_, slurm_.spool_folder(), site_.node_name(),
         has_new_workloads_, census_at_ >= next_look_at_, has_lab ? Text(site_.state_dir) : std::nullopt},
        [&](const Census& so_far) { send(wire::encode(so_far)); });
  };
  auto child = Child::fork(work);
  has_new_workloads_ = false;
  census_job_.start(std::move(child), kLongestCensus, [this](const Result<Job::End>& end) { end_census(end); });
}

void Accountant::end_census(const Result<Job::End>& end) {
  auto census = end.and_then([](const Job::End& ended) { return wire::decode<Census>(ended.last_line); });
  const Text trouble = !end                   ? end.error().message
                       : end->how.succeeded() ? Text()
                                              : "looking at the processes " + end->how.describe();
  if (census) {
    if (trouble) census->news.problem = trouble;
    take(*census);
  } else {
    take({.problem = trouble}, census_problem_, "the node");
  }
  release_waiting(false);
}

void Accountant::take(const Census& census) {
  const double now = precise_time_now();
  take(census.news, census_problem_, "the node");
  docker_ = census.docker;
  if (census.docker_has_answered) {
    for (const auto& container : docker_.running)
      ledger_.confirm({WorkloadKind::docker, container.id}, docker_.events_read_to.value_or(now));
  }
  for (const LocalStep& step : census.steps) ledger_.confirm({WorkloadKind::slurm, step.job}, now);
  slurm_.note_steps(census.steps);
  for (const Occupant& who : census.occupants) {
    ledger_.identify(who);
    if (who.owner && who.owner->kind == WorkloadKind::slurm) slurm_.ask_about_unless_known(who.owner->id);
    if (who.owner && who.owner->kind == WorkloadKind::pod && !who.is_system) pods_.look_soon();
  }
  if (census.lab) lab_ = *census.lab;
  if (census.host) take(*census.host, census.host_cpu_s);
}

void Accountant::take(const PodSurvey& survey) {
  for (const WorkloadRef& pod : survey.running) ledger_.confirm(pod, survey.at);
  take(survey.news, pods_problem_, "the kubelet");
  release_waiting(false);
}

void Accountant::take(const News& news, Text& problem, std::string_view source) {
  if (news.problem != problem) {
    journal("{}", news.problem ? "workloads may be missed: " + *news.problem
                               : fmt::format("{} tells of its workloads again", source));
  }
  problem = news.problem;
  const double now = precise_time_now();
  for (const Ending& ending : news.endings) ledger_.end(ending);
  for (const Sighting& sighting : news.sightings) {
    ledger_.see(sighting, now);
    if (!sighting.devices && !sighting.ended_at)
      journal("cannot tell which GPUs {} {} was given, so it holds only those that it runs on",
              sighting.workload.ref.kind == WorkloadKind::pod ? "pod" : "job", sighting.workload.ref.id);
  }
  scopes_.add(news.scopes);
  if (news.is_empty()) return;
  has_new_workloads_ = true;
  bookkeeper_.save_by(Seconds(1.2));  // with the round that covers the change
}

// A workload of thousands of processes and no cgroup takes long to add up, and is looked at less often.
void Accountant::take(HostLook look, double cost_s) {
  constexpr double kRestFactor = 300;  // for each second of the interval: 0.03% of a core by default
  constexpr double kLongestRest = 300;
  const double interval = site_.config.jobs.interval.count();
  const double rest = std::min(cost_s * kRestFactor * interval, kLongestRest);
  next_look_at_ = census_at_ + std::max(rest - interval, std::min(interval, 1.0) / 2);
  const bool follows_on = last_look_ && look.at - last_look_->at < 2 * kLongestRest && !last_look_->workloads.empty();
  for (HostSpan& span : follows_on ? spans_between(*last_look_, look) : std::vector<HostSpan>{})
    ledger_.add_host(std::move(span));
  last_look_ = std::move(look);
}

void Accountant::bring_up_to_date(std::function<void()> done) {
  if (awaiting_census_.size() >= kMostWaiting || !knows_gpus_) return done();
  awaiting_census_.push_back(std::move(done));
  census_soon(Seconds(0.5));
  patience_timer_.start_by(kPatience);
}

void Accountant::release_waiting(bool is_late) {
  if (is_late) append(awaiting_its_end_, std::exchange(awaiting_census_, {}));
  if (!is_late && (census_job_.is_busy() || slurm_.is_busy() || pods_.is_about_to_tell())) return;
  for (auto& done : std::exchange(awaiting_its_end_, {})) bookkeeper_.save_then(std::move(done));
}

void Accountant::answer(JobQuery query, Bookkeeper::Answer reply) {
  // The pages after the first must come from the same records.
  const bool is_first_page = query.offset == 0;
  auto ask = [this, query = std::move(query), reply = std::move(reply)] {
    bookkeeper_.answer(query, problem(), reply);
  };
  is_first_page ? bring_up_to_date(std::move(ask)) : ask();
}

// Bare processes are left out, since each rank of one program would pass for a job of its own. So would each pod.
std::map<std::string, std::string> Accountant::sole_holders() const {
  std::map<std::string, std::string> holders;
  for (const Holding& holding : holdings()) {
    const Workload& who = holding.workload;
    const bool is_nameless_pod = who.ref.kind == WorkloadKind::pod && !who.name;
    if (!holding.is_held || who.ref.kind == WorkloadKind::process || is_nameless_pod) continue;
    const std::string job =
        who.name_space ? fmt::format("{}/{}", *who.name_space, workload_of_pod(who.name.value_or(""))) : who.short_id();
    if (const auto [entry, is_first] = holders.emplace(holding.device.gpu, job); !is_first) entry->second.clear();
  }
  std::erase_if(holders, [](const auto& entry) { return entry.second.empty(); });
  return holders;
}

void Accountant::add_to(Observation& observation) const {
  Snapshot& node = observation.node;
  if (lab_.problem) node.unchecked.push_back({"who uses the lab's GPUs", *lab_.problem});
  for (const lab::Trespass& trespass : lab_.trespasses) {
    const auto gpu = node.gpu_with_uuid(trespass.gpu);
    if (gpu) observation.site_findings.emplace_back(finding_of(trespass, node.gpus[*gpu])).gpu = gpu;
  }
}

Text Accountant::problem() const {
  for (const Text& problem : {bookkeeper_.problem(), slurm_problem_, pods_problem_}) {
    if (problem) return problem;
  }
  return census_problem_;
}

}  // namespace gpuward
