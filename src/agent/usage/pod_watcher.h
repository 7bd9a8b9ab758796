#pragma once

#include <functional>

#include "agent/job.h"
#include "agent/usage/pod_survey.h"

namespace gpuward {

// Decides when to ask the kubelet about its pods, and keeps an API server that fails from being asked often.
class PodWatcher {
 public:
  // `on_survey` is called after each, and when the kubelet is found missing.
  PodWatcher(EventLoop& loop, const Site& site, const std::vector<Gpu>& gpus, const Ledger& ledger,
             std::function<void(const PodSurvey&)> on_survey);

  // On a node without a kubelet this costs one system call.
  void look_soon();

  // False for one that failed last time, which nobody should wait for.
  [[nodiscard]] bool is_about_to_tell() const { return (job_.is_busy() || is_due_) && !problem_; }

 private:
  void look();
  void end_survey(const Result<Job::End>& end);
  void note_api(const Text& problem);
  void tell(PodSurvey survey);

  const Site& site_;
  const std::vector<Gpu>& gpus_;
  const Ledger& ledger_;
  std::function<void(const PodSurvey&)> on_survey_;
  Job job_;
  Timer timer_;

  std::vector<std::string> described_;
  Text problem_;  // the first, for as long as there is one
  double looked_at_ = 0;
  double api_rests_until_ = 0;
  int api_failures_ = 0;
  bool is_due_ = false;
};

}  // namespace gpuward
