#pragma once

#include "cli/command.h"

namespace gpuward {

Command why_pod_command();

}  // namespace gpuward
