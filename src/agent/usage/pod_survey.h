#pragma once

#include <string>
#include <vector>

#include "agent/life_cycle/site.h"
#include "agent/usage/census_fields.h"
#include "usage/ledger.h"

namespace gpuward {

struct PodSurvey {
  double at = 0;
  News news;
  std::vector<WorkloadRef> running;
  std::vector<std::string> described;  // what the API server need not be asked about again
  bool has_asked_api = false;
  Text api_problem;
};

struct PodSurveyPlan {
  const Site& site;
  const std::vector<Gpu>& gpus;
  const Ledger& ledger;
  const std::vector<std::string>& described;
  bool may_ask_api = false;
};

std::string kubelet_socket_of(const Site& site);

// Asks the kubelet, and the API server only if a pod has come to a GPU or left one. It can block, and so is for a child
// process.
PodSurvey survey_pods(const PodSurveyPlan& plan);

void for_each_field(Of<PodSurvey> /*unused*/, auto&& visit) {
  visit("at", &PodSurvey::at);
  visit("news", &PodSurvey::news);
  visit("running", &PodSurvey::running);
  visit("described", &PodSurvey::described);
  visit("has_asked_api", &PodSurvey::has_asked_api);
  visit("api_problem", &PodSurvey::api_problem);
}

}  // namespace gpuward
