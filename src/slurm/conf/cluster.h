#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hardware.h"
#include "slurm/conf/conf_file.h"

// The nodes and partitions of slurm.conf. These values point into the ConfFile that they came from.

namespace gpuward::slurm_conf {

// A NodeName or PartitionName line, with what the DEFAULT lines before it pass on.
struct Entry {
  const ConfLine* line = nullptr;
  std::vector<const ConfLine*> defaults;  // the latest first

  [[nodiscard]] const std::string& name() const { return line->settings.front().value; }
  [[nodiscard]] const ConfLine& source_of(std::string_view key) const;  // the line itself if none has the key
  [[nodiscard]] Text value(std::string_view key) const { return source_of(key).value(key); }
  [[nodiscard]] Number number(std::string_view key) const;
};

// `kind` is "NodeName" or "PartitionName".
std::vector<Entry> entries_of(const ConfFile& conf, std::string_view kind);

// As Slurm fills in what a NodeName line leaves out.
CpuLayout cpu_layout_of(const Entry& node);

// What jobs can have of a node.
std::int64_t cpus_of(const Entry& node);
std::int64_t memory_of(const Entry& node);   // MiB
std::string features_of(const Entry& node);  // with commas between them

// "4", "16K", "2G"
Number parse_count(std::string_view text);

// One item of Gres=, or of sbatch's --gres: "gpu:a100:4".
struct GresItem {
  std::string name;
  std::string type;
  Number count;  // nothing if it is malformed

  [[nodiscard]] std::string label() const { return type.empty() ? name : name + ':' + type; }
};
std::vector<GresItem> parse_gres_items(std::string_view text);
std::string spell(const std::vector<GresItem>& items);

// The items of that name, with those of one type added up, in the order of their first mention.
std::vector<GresItem> items_named(const std::vector<GresItem>& items, std::string_view name);

std::int64_t total_of(const std::vector<GresItem>& items);

}  // namespace gpuward::slurm_conf
