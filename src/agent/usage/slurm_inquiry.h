#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/life_cycle/site.h"
#include "agent/usage/census_fields.h"
#include "usage/ledger.h"

namespace gpuward {

struct SlurmQuestions {
  std::set<std::string> jobs;  // by number or SLUID
  bool about_steps = false;    // where their processes are
  bool about_node = false;     // whether Slurm has given out GPUs that no known job has
  std::string gpus_in_use;     // as the last inquiry found them
};

struct SlurmAnswers {
  Text spool_folder;
  std::vector<std::string> answered;
  std::string gpus_in_use;
  News news;
};

// Runs Slurm's programs, and so is for a child process.
SlurmAnswers inquire(const Site& site, const SlurmQuestions& questions, const std::vector<Gpu>& gpus,
                     const Ledger& ledger);

void for_each_field(Of<SlurmAnswers> /*unused*/, auto&& visit) {
  visit("spool_folder", &SlurmAnswers::spool_folder);
  visit("answered", &SlurmAnswers::answered);
  visit("gpus_in_use", &SlurmAnswers::gpus_in_use);
  visit("news", &SlurmAnswers::news);
}

}  // namespace gpuward
