#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slurm/conf/cluster.h"

// The records of gres.conf, and how slurmd matches them to a node's Gres=.

namespace gpuward::slurm_conf {

constexpr std::size_t kMostDevices = 1024;  // Slurm's own limit for one resource on one node

struct GresRecord {
  const ConfLine* line = nullptr;
  std::string name;
  std::string type;
  std::vector<std::string> files;
  bool is_one_device = false;  // MultipleFiles: a MIG instance
  std::int64_t count = 1;
  std::string bad_files;  // why File is no list of paths

  [[nodiscard]] bool is_shared() const { return name == "mps" || name == "shard"; }
  [[nodiscard]] std::string_view file_key() const;
};

// Nothing for a line without Name.
std::optional<GresRecord> parse_record(const ConfLine& line);

// What gres.conf says to one node.
struct NodeGres {
  std::vector<GresRecord> records;  // those for every node come first, as in slurmd
  const ConfLine* autodetect = nullptr;

  // "nvml", "nvidia", "off", ...; empty if it is not set, or to something that Slurm has never known.
  [[nodiscard]] std::string_view detector() const;
  [[nodiscard]] std::vector<const GresRecord*> named(std::string_view name) const;
};

// `lines` are those without NodeName, and those whose NodeName lists the node.
NodeGres gres_from(const std::vector<const ConfLine*>& lines);

std::string_view detector_in(std::string_view value);

struct Match {
  struct Share {
    const GresRecord* record = nullptr;
    std::int64_t count = 0;  // of its first devices
  };
  std::vector<Share> used;  // in the order in which Slurm numbers the devices
  std::vector<Share> unused;
  std::vector<GresItem> unmet;
};

// Each promised type in turn takes records of that type until it has enough. An untyped promise takes any.
Match match_records(const std::vector<GresItem>& promised, std::vector<const GresRecord*> records);

// The position of -1 in a valid Links list.
Number self_in_links(std::string_view links);

}  // namespace gpuward::slurm_conf
