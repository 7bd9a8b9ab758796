#pragma once

#include <string>

#include "model/workload.h"

namespace gpuward::fleet {

// Records are parts of one job if they have the same key, and their times overlap or come this near to it.
constexpr double kJobSlackSeconds = 120;
std::string job_key(const Workload& workload, const std::string& node, const Text& cluster);

// How the whole job is named: for the pods of one owner, as that owner.
Workload whole_of(Workload part);

// Nothing while it runs, if a person or a limit ended it, or if its end is not known.
Flag has_failed(const JobRecord& record);

}  // namespace gpuward::fleet
