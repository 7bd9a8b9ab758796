#include "slurm/configured_gpus.h"

#include <algorithm>

#include "base/host_list.h"
#include "slurm/conf/gres_records.h"

namespace gpuward {

std::optional<std::vector<std::int64_t>> configured_gpu_minors(const std::string& slurm_conf_path,
                                                               std::string_view node) {
  namespace conf = slurm_conf;
  const auto gres_file = conf::read_conf(conf::beside(slurm_conf_path, "gres.conf"), "", conf::load_from_disk, node);
  if (!gres_file || !gres_file->faults.empty()) return std::nullopt;
  std::vector<const conf::ConfLine*> lines;
  for (const conf::ConfLine& line : gres_file->lines) {
    if (!line.opens_with("NodeName") || host_list_holds(line.settings.front().value, node)) lines.push_back(&line);
  }
  const conf::NodeGres gres = conf::gres_from(lines);
  if (gres.named("gpu").empty()) return std::nullopt;

  // The order of the types in Gres= comes before the order of the records.
  const auto slurm_file = conf::read_conf(slurm_conf_path, "", conf::load_from_disk, node);
  if (!slurm_file || !slurm_file->faults.empty()) return std::nullopt;
  const auto nodes = conf::entries_of(*slurm_file, "NodeName");
  const auto entry = std::ranges::find_if(nodes, [&](const auto& each) { return host_list_holds(each.name(), node); });
  if (entry == nodes.end()) return std::nullopt;
  const auto promised = conf::items_named(conf::parse_gres_items(entry->value("Gres").value_or("")), "gpu");
  conf::Match match = conf::match_records(promised, gres.named("gpu"));
  if (match.used.empty() || !match.unmet.empty()) return std::nullopt;

  if (!gres.detector().empty() && gres.detector() != "off" && conf::total_of(promised) > 1) {
    const auto place = [](const conf::Match::Share& share) {
      return share.count == 1 ? conf::self_in_links(share.record->line->value("Links").value_or("")) : std::nullopt;
    };
    if (!std::ranges::all_of(match.used, [&](const auto& share) { return place(share).has_value(); }))
      return std::nullopt;
    std::ranges::stable_sort(match.used, {}, place);
  }
  std::vector<std::int64_t> minors;
  for (const auto& [record, count] : match.used) {
    if (record->is_one_device || std::ssize(record->files) < count) return std::nullopt;
    for (std::int64_t i = 0; i < count; ++i) {
      const Number minor = minor_in_path(record->files[i]);
      if (!minor) return std::nullopt;
      minors.push_back(*minor);
    }
  }
  return minors;
}

}  // namespace gpuward
