#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/life_cycle.h"
#include "model/report.h"

namespace gpuward {

// The critical findings, in their order.
std::vector<Fault> faults_in(const NodeReport& report);

// "xid:79 GPU3 gpu-off-bus, action reboot". Cause and device come first, since sinfo -R cuts a reason short.
std::string describe_faults(const std::vector<Fault>& faults);

// Whether all are a user's doing, and so no mark against the node.
bool are_leftovers(const std::vector<Fault>& faults);

// The site's command for these faults, if it has one.
const RemedyCommand* command_for(const std::vector<Fault>& faults, const RemedyPolicy& policy);

// The mildest that is allowed, has not been tried, and could cure all of the faults.
std::optional<Remedy> next_remedy(const std::vector<Fault>& faults, const std::vector<Remedy>& tried,
                                  const RemedyPolicy& policy);

}  // namespace gpuward
