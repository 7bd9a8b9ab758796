#pragma once

#include "monitor/look.h"

// What a GPU's own past says about it, wherever and however it now appears.

namespace gpuward {

// Adds the faults that call for replacement, which outlast any reboot, and names a GPU that keeps failing alike.
void judge_records(const Look& look, const NodeMemory& memory, Findings& findings);

// Notes an incident that has just become critical in its GPU's record.
void record_fault(const Finding& finding, double watched_s, NodeMemory& memory);

// Notes the first of `findings` that calls for a GPU's replacement. True if that is news.
bool record_condemnations(const Findings& findings, std::int64_t date, NodeMemory& memory);

}  // namespace gpuward
