// A node's Gres= by itself.

#include "base/lists.h"
#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {

std::string NodeView::promising(std::string_view name, const std::vector<GresItem>& items) const {
  std::vector<std::string> parts{spell(items)};
  const std::string whole = entry.value("Gres").value_or("");
  for (const std::string_view part : split(whole, ',')) {
    if (!part.empty() && part.substr(0, part.find(':')) != name) parts.emplace_back(part);
  }
  std::erase(parts, "");
  return gres_line().with("Gres", join(parts, ","));
}

void check_items(const NodeView& node, LintLog& log) {
  const ConfFile& slurm = node.cluster.conf.slurm;
  const std::string whole = node.entry.value("Gres").value_or("");
  for (const std::string_view item : split(whole, ',')) {
    if (!item.starts_with("gpu:") || !contains(item, ":no_consume")) continue;
    log.warn("slurm-gres-record", node.gres_line(), "With no_consume, a job is given no GPU of its own",
             write_line(node.promising("gpu", items_named(node.promised, "gpu"))));
  }
  for (const GresItem& item : node.promised) {
    const bool is_gpu = same_word(item.name, "gpu");
    const Severity severity = is_gpu ? Severity::critical : Severity::warning;
    if (!item.count) {
      log.add(severity, "slurm-gres-record", node.gres_line(),
              fmt::format("The count of {} is no number, so the node offers none", item.label()),
              "Write NAME:TYPE:COUNT. A type that starts with a digit needs the count after it.");
    } else if (is_gpu && item.name != "gpu" && !holds(node.cluster.gres_types, item.name)) {
      log.broken("slurm-gres-types", node.gres_line(),
                 fmt::format("Slurm knows no resource {}: the name is in lower case", item.name),
                 write_line(node.promising(item.name, {{"gpu", item.type, item.count}})));
    } else if (!holds(node.cluster.gres_types, item.name)) {
      std::vector<std::string> types = node.cluster.gres_types;
      types.push_back(item.name);
      log.add(severity, "slurm-gres-types", slurm.value("GresTypes") ? place_of(slurm, "GresTypes") : node.gres_line(),
              fmt::format("GresTypes lacks {}, so every request for it is refused", item.name),
              write_in("slurm.conf", "GresTypes=" + join(types, ",")));
    }
  }
}

}  // namespace gpuward::slurm_conf
