#pragma once

#include <span>
#include <string>

#include "model/fault_trace.h"
#include "sources/byte_source.h"

namespace gpuward {

// One trace from files, folders, archives and "-". A part that is missing would skew every figure, so one damaged file
// fails the whole. Only files in a folder or an archive that are no trace at all are passed over.
Result<FaultTrace> read_trace(std::span<const std::string> paths);

Result<FaultTrace> read_trace(ByteSource& source, const std::string& name);

}  // namespace gpuward
