#include "demo/script.h"

#include <algorithm>

namespace gpuward::demo {
namespace {

struct Opening {
  double at;
  Scene scene;
  std::size_t node;  // as in its name
  std::size_t gpu = 0;
};

// docs/demo.md has what comes of each.
constexpr auto kOpening = std::to_array<Opening>({
    {-kPast, scene::turn_persistence_off, 35},
    {-kPast, scene::keep_old_driver, 33},
    {-kPast, scene::keep_old_vbios, 18},
    {-kPast, scene::show_fewer_nvlinks, 24},
    {-kPast, scene::correct_some_errors, 26, 6},
    {-6 * kDay, scene::correct_more_errors, 26, 6},
    {-41 * kHour, scene::double_bit_error, 28, 2},
    {-33 * kHour, scene::train_on_four_nodes, 5},
    {-27 * kHour, scene::fall_off_the_bus, 7, 3},
    {-19 * kHour, scene::program_faults, 36, 0},
    {-9 * kHour, scene::double_bit_error, 12, 5},
    {-8 * kHour, scene::break_jobs, 31},
    {-3 * kHour, scene::fail_to_remap, 23, 4},
    {-2 * kHour, scene::ask_for_test, 23},
    {-100 * kMinute, scene::train_on_four_nodes, 1},
    {-70 * kMinute, scene::train_on_four_nodes, 17},
    {-70 * kMinute, scene::draw_more_power, 19, 1},
    {-30 * kMinute, scene::cut_off, 38},
    {-25 * kMinute, scene::train_on_two_nodes, 21},
    {-20 * kMinute, scene::overheat, 22, 6},
    {15, scene::fall_off_the_bus, 2, 5},
    {40, scene::swap_with_next_node, 28, 2},
    {70, scene::double_bit_error, 29, 2},
    {30 * kMinute, scene::cool_down, 22, 6},
});

struct Act {
  Scene scene;
  Scene ending = nullptr;
  double lasts = 0;
  std::size_t nodes = 1;
};

// These follow one another for ever, each on nodes that are at work and in good health.
constexpr auto kRound = std::to_array<Act>({
    {scene::spoil_nvlink, scene::mend_nvlink, kMinute},
    {scene::upgrade_driver_alone, scene::roll_driver_back, 75, 6},
    {scene::program_faults},
    {scene::overheat, scene::cool_down, 90},
    {scene::double_bit_error},
    {scene::program_faults},
    {scene::fall_off_the_bus},
    {scene::spoil_nvlink, scene::mend_nvlink, kMinute},
    {scene::double_bit_error},
    {scene::overheat, scene::cool_down, 90},
    {scene::fall_off_the_bus},
    {scene::program_faults},
});
constexpr double kRoundBeginsAt = 55;
constexpr double kSecondsBetweenActs = 35;
constexpr std::size_t kNodesOfTheRound = 16;  // the others keep what the opening gave them

// How often every node is looked at.
double stride_at(double steady) {
  return steady < -kPastWithJobs ? 12 * kHour : steady < -30 * kMinute ? kHour : 5 * kMinute;
}

}  // namespace

Script::Script(Cluster& cluster) : cluster_(cluster), next_act_at_(kRoundBeginsAt) {
  for (const Opening& each : kOpening) cues_.emplace(each.at, Cue{each.scene, each.node - 1, each.gpu});
  // These are how the nodes were built, and so must come before anything has been learned of them.
  for (; cues_.begin()->first <= -kPast; cues_.erase(cues_.begin())) {
    const Cue& cue = cues_.begin()->second;
    cue.scene({cluster_, cue.node, cue.gpu});
  }
}

void Script::play_past(double date_now) {
  constexpr double kShortestStep = 5;
  double all_due_at = -kPast;
  for (double steady = -kPast; steady < -kShortestStep;) {
    const bool is_for_all = steady >= all_due_at;
    if (is_for_all) all_due_at = steady + dice_.around(stride_at(steady), 0.2);
    cluster_.advance_to({steady, date_now + steady}, is_for_all);
    play_cues();
    const double next = std::min({all_due_at, cues_.begin()->first, cluster_.next_job_end()});
    steady = cluster_.is_eventful() ? steady + kShortestStep : std::max(next, steady + kShortestStep);
  }
  play({0, date_now});
}

void Script::play(Clock now) {
  cluster_.advance_to(now, true);
  if (now.steady >= next_act_at_) improvise();
  play_cues();
}

void Script::play_cues() {
  const Clock now = cluster_.now();
  for (; !cues_.empty() && cues_.begin()->first <= now.steady; cues_.erase(cues_.begin())) {
    const Cue& cue = cues_.begin()->second;
    Node& node = cluster_.node(cue.node);
    node.look(now);
    node.stir(now);
    cue.scene({cluster_, cue.node, cue.gpu});
  }
}

void Script::improvise() {
  const double now = cluster_.now().steady;
  const Act& act = kRound.at(acts_ % kRound.size());
  const std::size_t gpu = dice_.below(kGpusPerNode);
  const std::size_t first = dice_.below(kNodesOfTheRound);
  std::vector<std::size_t> cast;
  for (std::size_t i = 0; i < kNodesOfTheRound && cast.size() < act.nodes; ++i) {
    const std::size_t node = (first + i) % kNodesOfTheRound;
    const bool is_at_work = cluster_.node(node).hardware.boards[gpu].gpu.utilization_percent > 50;
    if (cluster_.is_calm(node) && (is_at_work || act.nodes > 1)) cast.push_back(node);
  }
  for (const std::size_t node : cast) {
    cues_.emplace(now, Cue{act.scene, node, gpu});
    if (act.ending != nullptr) cues_.emplace(now + act.lasts, Cue{act.ending, node, gpu});
  }
  ++acts_;
  next_act_at_ = now + kSecondsBetweenActs;
}

}  // namespace gpuward::demo
