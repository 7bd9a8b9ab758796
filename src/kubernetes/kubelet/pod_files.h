#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.h"

// What the kubelet leaves on the node for each pod. These tell of pods while it, or the API server, does not answer.

namespace gpuward::kubelet {

// /var/log/pods/NAMESPACE_NAME_UID, which outlasts its pod for a while.
struct LogFolder {
  std::string pod;  // "NAMESPACE/NAME"
  std::string uid;
  double made_at = 0;
};
std::vector<LogFolder> list_log_folders(const std::string& root);

struct PodCgroup {
  std::vector<std::string> folders;  // relative to /sys/fs/cgroup; under v1, one for each controller
  bool has_processes = false;
  Decimal cpus;  // its limit
};

class PodCgroups {
 public:
  explicit PodCgroups(const std::string& root);

  [[nodiscard]] bool is_empty() const { return folders_.empty(); }
  [[nodiscard]] std::optional<PodCgroup> read(const std::string& uid) const;

 private:
  void search(const std::string& folder, int depth);

  std::string top_;
  std::map<std::string, std::vector<std::string>> folders_;  // by UID
};

// When a file came to be, or else when it was last changed.
Decimal time_made(const std::string& path);

}  // namespace gpuward::kubelet
