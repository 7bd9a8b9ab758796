#pragma once

#include <string>

#include "cli/command.h"
#include "config/config.h"

namespace gpuward {

// The configuration named by --config, else the default file if there is one, else the defaults. Also checks --root.
Result<Config> load_config(const CommonOptions& common);

// The value of --timeout, or the configured one if it was not given.
Result<Seconds> choose_timeout(const std::string& option, const Config& config);

}  // namespace gpuward
