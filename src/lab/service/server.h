#pragma once

#include "base/result.h"
#include "lab/service/settings.h"

namespace gpuward::lab {

// Serves until SIGTERM or SIGINT. Fails only if it cannot start.
Result<void> run_service(const ServiceSettings& settings);

}  // namespace gpuward::lab
