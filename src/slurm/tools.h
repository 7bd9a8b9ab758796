#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gpuward {

// Runs Slurm's own client programs, which match the controller's protocol and authentication whatever its version.
struct SlurmTools {
  std::string folder;     // of scontrol and its like; if empty, PATH and then the usual places
  std::string conf_file;  // becomes SLURM_CONF; if empty, the environment's or Slurm's default
  Seconds timeout{15};    // of one attempt
  int attempts = 3;       // while the controller is out of reach; a refusal is final

  // All that the program printed. Its times are seconds since 1970. The error says what to do, where that is known.
  [[nodiscard]] Result<std::string> run(std::vector<std::string> command) const;

  // Hooks run without a PATH, so programs are started by their full path.
  [[nodiscard]] std::optional<std::string> find(std::string_view program) const;
};

}  // namespace gpuward
