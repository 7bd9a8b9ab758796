#pragma once

#include <string>
#include <vector>

namespace gpuward {

// What a site adds so that Slurm runs gpuward's hooks.
struct SlurmSetup {
  struct Script {
    std::string path;
    std::string text;
  };

  std::vector<std::string> conf_lines;
  std::vector<Script> scripts;  // Slurm passes no arguments to a hook, so each needs one
};

// `options` follow the hook's name on gpuward's command line.
SlurmSetup plan_setup(const std::string& folder, const std::string& program, const std::vector<std::string>& options);

std::string render_setup_text(const SlurmSetup& setup, bool is_written);
std::string render_setup_json(const SlurmSetup& setup, bool is_written);

}  // namespace gpuward
