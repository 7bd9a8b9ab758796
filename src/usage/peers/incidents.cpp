#include "usage/peers/incidents.h"

#include <fmt/core.h>

#include <map>

#include "base/lists.h"
#include "usage/peers/wording.h"

namespace gpuward::peers {
namespace {

using Differences = std::vector<const Difference*>;

// One for each GPU, in the order of their indexes.
Differences strongest_on(const Gauge& gauge, const Differences& of_node) {
  std::map<std::pair<Number, std::size_t>, const Difference*> by_gpu;
  for (const Difference* difference : of_node) {
    if (difference->gauge != &gauge) continue;
    const Difference*& kept = by_gpu[{difference->gpu->gpu->index, difference->gpu->position}];
    if (kept == nullptr || difference->is_outlier) kept = difference;
  }
  Differences strongest;
  for (const auto& [place, difference] : by_gpu) strongest.push_back(difference);
  return strongest;
}

// Two outliers, with three quarters of its GPUs at least half-way there.
bool is_whole_node(const Differences& differences, std::size_t gpus) {
  return std::ranges::count(differences, true, &Difference::is_outlier) > 1 && 4 * differences.size() >= 3 * gpus;
}

// Utilisation reads 100% for light and heavy kernels alike.
bool may_be_other_work(const Difference& difference) {
  return difference.gauge == &kPower && !difference.gpu->job && !difference.gpu->typical.tensor_activity;
}

class NodeIncidents {
 public:
  NodeIncidents(const Differences& differences, std::size_t gpus, PeerReport& report)
      : differences_(differences), gpus_(gpus), report_(report) {}

  void add(const Gauge& gauge) {
    Differences found = strongest_on(gauge, differences_);
    // A slow GPU's power, heat and traffic are part of the same incident.
    std::erase_if(found, [&](const Difference* each) { return holds(slow_, each->gpu); });
    if (!is_whole_node(found, gpus_)) {
      for (const Difference* difference : found) {
        if (difference->is_outlier) add_finding({difference});
      }
    } else if (may_be_other_work(*found[0])) {
      report_.unchecked.push_back(
          {"power", fmt::format("all of {} draws more than its peers, but with neither jobs nor tensor activity in the "
                                "input it may be doing other work",
                                found[0]->gpu->gpu->node)});
    } else {
      add_finding(found);
    }
  }

 private:
  void add_finding(const Differences& found) {
    const bool is_slow = found[0]->gauge->finding == kSmClock.finding;
    Differences hot = is_slow ? strongest_on(kTemperature, differences_) : Differences();
    std::erase_if(hot, [](const Difference* each) { return !each->is_outlier; });
    report_.findings.push_back(describe(found, hot));
    for (const Difference* difference : found) {
      report_.gpus[difference->gpu->position].verdict = Verdict::warn;
      if (is_slow) slow_.push_back(difference->gpu);
    }
  }

  const Differences& differences_;
  std::size_t gpus_;
  PeerReport& report_;
  Members slow_;
};

}  // namespace

void add_findings(const std::vector<Difference>& differences, PeerReport& report) {
  std::map<std::string_view, std::size_t> gpus_of;
  for (const PeerStanding& standing : report.gpus) ++gpus_of[standing.gpu.node];
  std::map<std::string_view, Differences> by_node;
  for (const Difference& difference : differences) by_node[difference.gpu->gpu->node].push_back(&difference);
  for (const auto& [node, of_node] : by_node) {
    NodeIncidents incidents(of_node, gpus_of[node], report);
    for (const Gauge* gauge : kGauges) incidents.add(*gauge);
  }
  // Slow GPUs first, since a whole job waits for them.
  std::ranges::stable_sort(report.findings, {},
                           [](const PeerFinding& each) { return std::ranges::find(kGauges, each.gauge); });
}

}  // namespace gpuward::peers
