#include "agent/usage/pod_watcher.h"

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/journal.h"
#include "codec/wire.h"

namespace gpuward {
namespace {

constexpr Seconds kLongestSurvey{60};
constexpr Seconds kLeastGap{0.5};

bool has_process_in_a_pod(const Ledger& ledger) {
  return std::ranges::any_of(ledger.occupants(), [](const auto& entry) {
    return entry.second && entry.second->owner && entry.second->owner->kind == WorkloadKind::pod;
  });
}

}  // namespace

PodWatcher::PodWatcher(EventLoop& loop, const Site& site, const std::vector<Gpu>& gpus, const Ledger& ledger,
                       std::function<void(const PodSurvey&)> on_survey)
    : site_(site), gpus_(gpus), ledger_(ledger), on_survey_(std::move(on_survey)), job_(loop), timer_(loop, [this] {
        look();
      }) {}

void PodWatcher::look_soon() {
  const std::string socket = kubelet_socket_of(site_);
  if (path_exists(socket) || !ledger_.awaiting_their_end(WorkloadKind::pod).empty()) {
    is_due_ = true;
    timer_.start_by(std::max(Seconds(looked_at_ - steady_seconds()) + kLeastGap, Seconds(0)));
  } else if (!problem_ && (site_.is_on_kubernetes() || has_process_in_a_pod(ledger_))) {
    tell({.news = {.problem =
                       fmt::format("there is no {}; kubernetes.pod_resources names the kubelet's socket", socket)}});
  }
}

void PodWatcher::look() {
  if (job_.is_busy()) return timer_.start(kLeastGap);
  is_due_ = false;
  looked_at_ = steady_seconds();
  const PodSurveyPlan plan{site_, gpus_, ledger_, described_,
                           looked_at_ >= api_rests_until_ && site_.is_on_kubernetes()};
  auto child = Child::fork([&](const LineSink& send) { send(wire::encode(survey_pods(plan))); });
  job_.start(std::move(child), kLongestSurvey, [this](const Result<Job::End>& end) { end_survey(end); });
}

void PodWatcher::end_survey(const Result<Job::End>& end) {
  auto survey = end.and_then([](const Job::End& ended) { return wire::decode<PodSurvey>(ended.last_line); });
  if (survey) {
    described_ = survey->described;
    if (survey->has_asked_api) note_api(survey->api_problem);
    return tell(std::move(*survey));
  }
  // The kubelet's call has a deadline of its own, so the next survey had better go without the API server.
  api_rests_until_ = steady_seconds() + 5 * kLongestSurvey.count();
  tell({.news = {.problem = end ? "looking at the pods " + end->how.describe() : end.error().message}});
}

void PodWatcher::note_api(const Text& problem) {
  constexpr int kMostDoublings = 6;
  if (problem && api_failures_ == 0) journal("pods go without their owners, outcomes and DRA devices: {}", *problem);
  if (!problem && api_failures_ > 0) journal("the API server tells of the pods again");
  api_failures_ = problem ? std::min(api_failures_ + 1, kMostDoublings) : 0;
  // Nodes that lost it together should not come back together.
  const double spread = 0.5 + 0.5 * std::fmod(steady_seconds() * 1000, 1.0);
  if (problem)
    api_rests_until_ = steady_seconds() + spread * std::ldexp(site_.config.jobs.interval.count(), api_failures_);
}

void PodWatcher::tell(PodSurvey survey) {
  if (!problem_ || !survey.news.problem) problem_ = survey.news.problem;
  survey.news.problem = problem_;
  on_survey_(survey);
}

}  // namespace gpuward
