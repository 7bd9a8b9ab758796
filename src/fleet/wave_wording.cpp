#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "fleet/many_nodes.h"

namespace gpuward::fleet {
namespace {

using Nodes = std::vector<const NodeFacts*>;

constexpr std::string_view kJobWords = "ran job";

// "all 12 run driver 570.1, against 3 of the 28 other nodes". What most of the others have too explains nothing.
Text shared_text(const Nodes& struck, const Nodes& others, std::string_view words, auto value_of) {
  std::map<std::string, std::size_t> counts;
  for (const NodeFacts* node : struck) {
    if (const Text value = value_of(*node)) ++counts[*value];
  }
  const auto usual = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (usual == counts.end() || 5 * usual->second < 4 * struck.size()) return std::nullopt;
  const auto elsewhere =
      std::ranges::count_if(others, [&](const NodeFacts* node) { return value_of(*node) == usual->first; });
  if (2 * elsewhere > std::ssize(others)) return std::nullopt;
  return fmt::format(
      "{} of them {} {}{}", usual->second == struck.size() ? "all" : std::to_string(usual->second), words, usual->first,
      others.empty() ? "" : fmt::format(", against {} of {}", elsewhere, counted(std::ssize(others), "other node")));
}

std::vector<std::string> what_they_share(const Wave& wave, const Nodes& struck, const Nodes& others) {
  Text job = shared_text(struck, others, kJobWords, [](const NodeFacts& node) { return node.job; });
  // The fault has often ended the job by the time that the last node joins.
  for (const Evidence& line : wave.earlier ? wave.earlier->finding.evidence : std::vector<Evidence>()) {
    if (!job && line.source == "hub" && contains(line.text, kJobWords)) job = line.text;
  }
  const auto model_of = [](const NodeFacts& node) {
    return node.profile->gpus.empty() ? Text() : node.profile->gpus.front().name;
  };
  std::vector<std::string> lines;
  for (const Text& line :
       {job, shared_text(struck, others, "run driver", [](const NodeFacts& node) { return node.profile->driver; }),
        shared_text(struck, others, "are in cluster", [](const NodeFacts& node) { return node.profile->cluster; }),
        shared_text(struck, others, "have", model_of)}) {
    if (line) lines.push_back(*line);
  }
  return lines;
}

}  // namespace

FleetFinding finding_of(const Wave& wave, std::span<const NodeFacts> fleet) {
  // Those that have recovered stay listed, which is how any hub knows when most have.
  std::unordered_set<std::string_view> ever(wave.nodes.begin(), wave.nodes.end());
  if (wave.earlier) ever.insert(wave.earlier->nodes.begin(), wave.earlier->nodes.end());
  Nodes struck;
  Nodes others;
  for (const NodeFacts& node : fleet) (ever.contains(node.name) ? struck : others).push_back(&node);
  std::vector<std::string> names(ever.begin(), ever.end());
  std::ranges::sort(names, NaturalOrder());

  const Finding& example = wave.example;
  const std::string what =
      example.id == "node-silent"
          ? "stopped reporting"
          : fmt::format("met {}{}", example.id, example.code ? fmt::format(" ({})", *example.code) : "");
  Finding finding = hub_finding("many-nodes-failing", Action::watch,
                                fmt::format("{} {} within minutes of each other: {}",
                                            counted(std::ssize(names), "node"), what, names_text(names)),
                                what_they_share(wave, struck, others));
  finding.severity = example.severity;
  finding.code = example.code;
  finding.subject = example.id;
  finding.evidence.push_back({"one of them", example.summary});
  FleetFinding found = finding_on(std::move(names), wave.key, std::move(finding));
  found.parts = wave.parts;
  return found;
}

}  // namespace gpuward::fleet
