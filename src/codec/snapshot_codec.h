#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/snapshot.h"

// Snapshots as JSON text, for bundles. Logs are not part of it: a bundle keeps
// them as they were written. Absent readings are left out and unknown keys are ignored, so adding a field needs no new
// format version.

namespace gpuward {

constexpr std::string_view kSnapshotKey = "gpuward_snapshot";  // the first key; its value is the format version
constexpr int kSnapshotVersion = 1;

std::string encode_snapshot(const Snapshot& snapshot);
Result<Snapshot> decode_snapshot(std::string_view text);

}  // namespace gpuward
