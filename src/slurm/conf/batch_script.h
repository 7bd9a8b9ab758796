#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slurm/conf/conf_file.h"

// The #SBATCH lines of a batch script, as sbatch reads them.

namespace gpuward::slurm_conf {

struct Directive {
  ConfLine at;
  std::string option;  // its long name, whatever short form the script has
  std::string value;
};

struct BatchScript {
  struct Fault {
    enum class Kind { refused, unknown_option, ignored };
    Kind kind = Kind::refused;
    ConfLine at;
    std::string what;
    std::string fix;
  };

  std::vector<std::vector<Directive>> components{{}};  // more than one for a heterogeneous job
  std::vector<Fault> faults;
};

constexpr std::size_t kLargestScriptMib = 4;  // Slurm's own default

BatchScript parse_batch_script(const std::string& path, std::string_view text);

// The last one, as sbatch has it.
const Directive* find_directive(const std::vector<Directive>& directives, std::string_view option);

constexpr std::int64_t kNoTimeLimit = std::int64_t{1} << 40;

// In seconds, from M, M:S, H:M:S, D-H, D-H:M, D-H:M:S or UNLIMITED.
Number parse_time_limit(std::string_view text);

}  // namespace gpuward::slurm_conf
