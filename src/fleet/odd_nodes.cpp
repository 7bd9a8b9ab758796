#include "fleet/odd_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/lists.h"
#include "base/text.h"
#include "usage/peers/groups.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kFewestInMajority = 3;
constexpr double kClearMajority = 0.75;
constexpr double kLastingMajority = 0.6;

// Nodes vote, and not GPUs, since a design may give one slot another board or fewer links in every node. A value is
// sorted, and empty if it is not known.
using Value = std::vector<std::string>;
using Nodes = std::vector<const NodeFacts*>;

struct Trait {
  FindingId finding;
  Action action = Action::watch;
  Value (*value_of)(const NodeProfile&) = nullptr;
  bool (*is_odd)(const Value& own, const Value& usual) = nullptr;
  std::string (*text_of)(const Value&) = nullptr;
  bool is_about_links = false;
};

Value driver_of(const NodeProfile& node) {
  return node.driver ? Value{*node.driver} : Value();
}

Value firmware_of(const NodeProfile& node) {
  Value versions;
  for (const GpuProfile& gpu : node.gpus) {
    if (!gpu.vbios) return {};
    add_once(versions, *gpu.vbios);
  }
  std::ranges::sort(versions);
  return versions;
}

// MIG switches a GPU's links off, and a reset takes them down for a while.
Value links_of(const NodeProfile& node) {
  if (node.life_cycle && node.life_cycle->phase == Phase::remedy) return {};
  Value counts;
  for (const GpuProfile& gpu : node.gpus) {
    if (!gpu.nvlinks_up || gpu.is_divided) return {};
    counts.push_back(std::to_string(*gpu.nvlinks_up));
  }
  std::ranges::sort(counts, NaturalOrder());
  return counts;
}

bool has_another(const Value& own, const Value& usual) {
  return !std::ranges::includes(usual, own);
}

// Both have a count for each GPU.
bool has_fewer(const Value& own, const Value& usual) {
  return !std::ranges::equal(own, usual,
                             [](const auto& ours, const auto& theirs) { return !NaturalOrder()(ours, theirs); });
}

std::string driver_text(const Value& value) {
  return "driver " + value.front();
}

std::string firmware_text(const Value& value) {
  return "VBIOS " + join(value, " and ");
}

// "16 NVLinks up on 1 GPU and 18 on 7"
std::string links_text(const Value& counts) {
  if (counts.front() == counts.back()) return fmt::format("{} NVLinks up on each GPU", counts.front());
  std::vector<std::string> phrases;
  for (auto from = counts.begin(); from != counts.end();) {
    const auto gpus = std::count(from, counts.end(), *from);
    phrases.push_back(phrases.empty() ? fmt::format("{} NVLinks up on {}", *from, counted(gpus, "GPU"))
                                      : fmt::format("{} on {}", *from, gpus));
    from += gpus;
  }
  return join(phrases, " and ");
}

constexpr std::array kTraits{
    Trait{"driver-differs", Action::fix_driver, driver_of, has_another, driver_text},
    Trait{"firmware-differs", Action::fix_config, firmware_of, has_another, firmware_text},
    Trait{"nvlinks-differ", Action::watch, links_of, has_fewer, links_text, true},
};

// Nothing for a node with no GPUs, or with GPUs of several models.
Text kind_of(const NodeProfile& node) {
  if (node.gpus.empty() || !node.gpus.front().name) return std::nullopt;
  const Text& model = node.gpus.front().name;
  if (std::ranges::any_of(node.gpus, [&](const GpuProfile& gpu) { return gpu.name != model; })) return std::nullopt;
  return fmt::format("{}\n{}\n{}", node.gpus.size(), peers::model_key(model), node.cluster.value_or(""));
}

// Which GPUs of one node it is.
Text odd_gpus_text(const Trait& trait, const NodeProfile& node, const Value& usual) {
  std::vector<std::string> labels;
  for (const GpuProfile& gpu : node.gpus) {
    const Value own = trait.value_of({.driver = node.driver, .gpus = {gpu}});
    if (!own.empty() && gpu.index && !holds(usual, own.front())) labels.push_back(std::to_string(*gpu.index));
  }
  if (labels.empty() || labels.size() == node.gpus.size()) return std::nullopt;
  return fmt::format("it is {} {}", labels.size() == 1 ? "GPU" : "GPUs", join(labels, ", "));
}

class Vote {
 public:
  Vote(const Trait& trait, const std::string& kind, const Nodes& nodes) : trait_(trait), kind_(kind) {
    // A silent node still votes as it last did, so that an outage moves no majority.
    for (const NodeFacts* node : nodes) {
      Value value = trait.value_of(*node->profile);
      if (value.empty()) continue;
      by_value_[std::move(value)].push_back(node);
      ++voters_;
    }
  }

  void add_findings(const std::map<std::string_view, const FleetFinding*>& open,
                    std::vector<FleetFinding>& findings) const {
    const auto most = std::ranges::max_element(by_value_, {}, [](const auto& entry) { return entry.second.size(); });
    if (most == by_value_.end() || most->second.size() < kFewestInMajority) return;
    const double share = static_cast<double>(most->second.size()) / static_cast<double>(voters_);
    for (const auto& [value, nodes] : by_value_) {
      if (!trait_.is_odd(value, most->first)) continue;
      std::string key = fmt::format("{}{}/{:016x}", kOddFamily, std::string_view(trait_.finding),
                                    stable_hash(kind_ + '\n' + join(value, "\n")));
      const auto known = open.find(key);
      const FleetFinding* earlier = known == open.end() ? nullptr : known->second;
      const Nodes named = those_to_name(nodes, earlier);
      if (!named.empty() && share >= (earlier != nullptr ? kLastingMajority : kClearMajority))
        findings.push_back(describe(std::move(key), named, value, most->first));
    }
  }

 private:
  // Silence neither opens a finding nor clears one.
  [[nodiscard]] Nodes those_to_name(Nodes nodes, const FleetFinding* earlier) const {
    const auto was_named = [&](const std::string& name) {
      return earlier != nullptr &&
             (earlier->node == name || std::ranges::binary_search(earlier->nodes, name, NaturalOrder()));
    };
    std::erase_if(nodes, [&](const NodeFacts* node) {
      return (trait_.is_about_links && node->has_link_incident) || (node->is_silent && !was_named(node->name));
    });
    return nodes;
  }

  [[nodiscard]] FleetFinding describe(std::string key, const Nodes& nodes, const Value& value,
                                      const Value& usual) const {
    std::vector<std::string> names;
    for (const NodeFacts* node : nodes) names.push_back(node->name);
    const NodeProfile& first = *nodes.front()->profile;
    std::vector<std::string> evidence{fmt::format(
        "{} of the {} nodes with {} x {}{} have {}", by_value_.at(usual).size(), voters_, first.gpus.size(),
        *first.gpus.front().name, first.cluster ? " in cluster " + *first.cluster : "", trait_.text_of(usual))};
    if (Text gpus = nodes.size() == 1 ? odd_gpus_text(trait_, first, usual) : Text())
      evidence.push_back(std::move(*gpus));
    const std::string summary =
        nodes.size() == 1
            ? fmt::format("The node has {}, and most of its kind have {}", trait_.text_of(value), trait_.text_of(usual))
            : fmt::format("{} nodes have {}, and most of their kind have {}: {}", nodes.size(), trait_.text_of(value),
                          trait_.text_of(usual), names_text(names));
    return finding_on(std::move(names), std::move(key),
                      hub_finding(trait_.finding, trait_.action, summary, std::move(evidence)));
  }

  const Trait& trait_;
  const std::string& kind_;
  std::map<Value, Nodes> by_value_;
  std::size_t voters_ = 0;
};

}  // namespace

std::vector<FleetFinding> find_odd_nodes(std::span<const NodeFacts> nodes, std::span<const FleetFinding> open) {
  std::map<std::string_view, const FleetFinding*> by_key;
  for (const FleetFinding& each : open) by_key.emplace(each.key, &each);
  std::map<std::string, Nodes> by_kind;
  for (const NodeFacts& node : nodes) {
    if (const Text kind = kind_of(*node.profile)) by_kind[*kind].push_back(&node);
  }
  std::vector<FleetFinding> findings;
  for (const auto& [kind, alike] : by_kind) {
    for (const Trait& trait : kTraits) Vote(trait, kind, alike).add_findings(by_key, findings);
  }
  return findings;
}

}  // namespace gpuward::fleet
