#pragma once

#include "lab/service/settings.h"

namespace gpuward::lab {

// Settles the claims that a crash left open, and starts the containers that are to keep running. Docker's own restart
// policies are not used, since they would pass by the checks before a start.
void keep_up(const ServiceSettings& settings);

}  // namespace gpuward::lab
