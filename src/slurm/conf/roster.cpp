#include "slurm/conf/roster.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"

namespace gpuward::slurm_conf {

Result<std::vector<std::string>> Roster::expand(std::string_view list) {
  if (is_exhausted()) return std::vector<std::string>{};
  auto names = expand_host_list(list);
  names_seen_ += names ? names->size() : kMostHosts / 10;  // a refusal can come late
  return names;
}

Result<std::vector<std::string>> Roster::add(const Entry& entry) {
  auto names = expand(entry.name());
  if (!names) return names;
  std::vector<std::string> taken;
  for (std::string& name : *names) {
    if (positions_.emplace(name, nodes_.size()).second) {
      nodes_.push_back({std::move(name), &entry});
    } else {
      taken.push_back(std::move(name));
    }
  }
  return taken;
}

void Roster::add_node_sets(const ConfFile& slurm) {
  for (const ConfLine& line : slurm.lines) {
    if (!line.opens_with("NodeSet") || is_exhausted()) continue;
    std::vector<std::size_t> members = members_of(line.value("Nodes").value_or("")).value_or(Members{}).nodes;
    if (const Text feature = line.value("Feature")) {
      names_seen_ += nodes_.size();
      for (std::size_t i = 0; i < nodes_.size(); ++i) {
        const std::string features = features_of(*nodes_[i].entry);
        if (holds(split(features, ','), *feature)) members.push_back(i);
      }
    }
    sets_[line.settings.front().value] = std::move(members);
  }
}

Result<Roster::Members> Roster::members_of(std::string_view list) {
  auto names = expand(list);
  if (!names) return fail(names.error());
  Members members;
  for (std::string& name : *names) {
    if (is_exhausted()) break;
    if (const auto position = find(name)) {
      members.nodes.push_back(*position);
    } else if (const auto set = sets_.find(name); set != sets_.end()) {
      append(members.nodes, set->second);
      names_seen_ += set->second.size();
    } else if (same_word(name, "ALL")) {
      for (std::size_t i = 0; i < nodes_.size(); ++i) members.nodes.push_back(i);
      names_seen_ += nodes_.size() / 10;
    } else {
      members.unknown.push_back(std::move(name));
    }
  }
  return members;
}

std::optional<std::size_t> Roster::find(const std::string& name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gpuward::slurm_conf
