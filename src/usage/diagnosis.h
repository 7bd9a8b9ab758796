#pragma once

#include <vector>

#include "model/job_report.h"

namespace gpuward {

// What went wrong or could be better, the most telling first. Empty if nothing did, or if too little was seen.
std::vector<Diagnosis> diagnose(const JobRecord& record);

// With fewer seconds of readings than this, only faults are told.
constexpr double kLeastObservedSeconds = 5;

}  // namespace gpuward
