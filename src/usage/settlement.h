#pragma once

#include <deque>
#include <map>
#include <span>

#include "usage/roll.h"

namespace gpuward {

// Each workload's spans, oldest first.
using HostSpans = std::map<WorkloadRef, std::deque<HostSpan>>;

using OwnersByPid = std::map<std::int64_t, Roll::Owners>;

// Credits one slice to the workloads that had its devices, and says whose its processes were.
//
// A device is held by those that have a process on it or were given it by name. One that was given all the GPUs has
// only those that nobody else holds.
OwnersByPid settle(const Slice& slice, const HostSpans& host, Roll& roll);

}  // namespace gpuward
