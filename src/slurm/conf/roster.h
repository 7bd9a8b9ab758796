#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/host_list.h"
#include "slurm/conf/cluster.h"

namespace gpuward::slurm_conf {

// Every node by name, and the members of each partition.
class Roster {
 public:
  static constexpr std::size_t kMostNames = 4'000'000;  // in all the host lists of a configuration

  struct Node {
    std::string name;
    const Entry* entry = nullptr;
  };
  struct Members {
    std::vector<std::size_t> nodes;  // positions in nodes()
    std::vector<std::string> unknown;
  };

  // Fails on a malformed list.
  Result<std::vector<std::string>> expand(std::string_view list);

  // Returns the names that were taken already.
  Result<std::vector<std::string>> add(const Entry& entry);

  // Call it after the last add().
  void add_node_sets(const ConfFile& slurm);

  // `list` may hold ALL and the names of node sets.
  Result<Members> members_of(std::string_view list);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  [[nodiscard]] bool is_exhausted() const { return names_seen_ > kMostNames || nodes_.size() > kMostHosts; }

 private:
  std::vector<Node> nodes_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::unordered_map<std::string, std::vector<std::size_t>> sets_;
  std::size_t names_seen_ = 0;
};

}  // namespace gpuward::slurm_conf
