#pragma once

#include <string>
#include <vector>

#include "agent/life_cycle/site.h"
#include "cli/command.h"
#include "mig/report.h"

namespace gpuward {

struct MigArguments {
  std::vector<std::string> slices;
  std::string file;
  std::string name;
  std::string gpus = "all";
  std::string model;
  std::string count;
  std::string format;
  std::string timeout;
  bool all = false;
  bool at_reboot = false;
  bool ignore_manager = false;

  [[nodiscard]] bool has_goal() const { return !slices.empty() || !file.empty(); }
  [[nodiscard]] bool names_gpus() const { return gpus != "all"; }
};

struct MigRun {
  Site site;
  Seconds timeout;
  mig::Report report;
};

// Reads the GPUs or the table, plans what the arguments ask for, and returns the exit status of `act`. It prints its
// own errors.
int with_mig_plan(const MigArguments& arguments, const CommonOptions& common, const std::function<int(MigRun&)>& act);

// Adds gres.conf for the layouts in the report, and the notes that they call for.
void add_mig_advice(MigRun& run);

Command mig_apply_command();

}  // namespace gpuward
