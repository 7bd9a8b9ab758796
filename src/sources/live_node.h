#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "model/snapshot.h"

namespace gpuward {

struct LiveOptions {
  std::string root;  // where proc, sys and dev are; empty for this machine's own
  Seconds timeout{10};
  std::function<void(std::string_view lines)> copy_log;  // gets the kernel log as it is read
};

// Everything that can be seen of this node, within the timeout. What could not be read is listed in the snapshot.
Snapshot read_live_node(const LiveOptions& options);

// The name of the machine whose files are under `root`.
Text read_host_name(const std::string& root);

Decimal read_uptime(const std::string& root);
Text read_boot_id(const std::string& root);

}  // namespace gpuward
