#include "usage/peers/outliers.h"

#include <functional>
#include <set>

#include "base/lists.h"
#include "usage/peers/allowances.h"
#include "usage/peers/groups.h"
#include "usage/peers/norm.h"

namespace gpuward::peers {
namespace {

// In a larger group neither a GPU nor its node moves the medians, so all its members share one set of them.
constexpr std::size_t kLargestSmallGroup = 32;

constexpr std::array kLowersClock{Cause{work_in, 1}};
// A higher clock takes a higher voltage too.
constexpr std::array kRaisesPower{Cause{work_in, 1}, Cause{time_busy_in, 1}, Cause{clock_in, 2}};
// A chip's rise above its air, in C, is in proportion to its power.
constexpr std::array kRaisesHeat{Cause{power_in, 55}};

struct Test {
  const Gauge* gauge;
  std::span<const Cause> causes;
  std::function<double(const Profile&, const PeerSample& peers, double doubt)> allowance;  // if none, the doubt
  double least_limit = 0;
};

// The more GPUs there are, the further the worst healthy one lies from the middle.
double deviations_among(std::size_t peers) {
  return std::min(1 + 0.7 * std::log2(peers), 5.0);
}

double limit_for(const Profile& gpu, const Test& test, const Norm& norm, std::size_t peers) {
  constexpr double kUnknownSlotC = 3;
  const Gauge& gauge = *test.gauge;
  const double margin = gpu.is_brief() ? 1.1 : 1;
  const bool slot_may_be_hot = &gauge == &kTemperature && !norm.knows_slot_of(gpu);
  const double floor = (gpu.is_brief() ? gauge.brief_floor : gauge.floor) + (slot_may_be_hot ? kUnknownSlotC : 0);
  return std::max(floor, margin * std::max(test.least_limit, deviations_among(peers) * norm.deviation()));
}

// Each part is held against the same part of the peers' series, so that the phases of a job cancel out.
bool lasts(const Profile& gpu, const Gauge& gauge, const Norm& norm, double margin) {
  std::size_t misses = 0;
  for (std::size_t part = 0; part < kParts; ++part) {
    if (gauge.badness_of(gpu.parts.at(part)) - norm.middle_of_part(part) >= margin) continue;
    if (gpu.is_brief() || part == kParts - 1 || ++misses > 1) return false;
  }
  return true;
}

// GPUs to hold others against in one test.
class Peers {
 public:
  Peers(const Members& members, std::size_t count, const Test& test)
      : test_(&test), count_(count), typical_(typical_of(members)), norm_(members, *test.gauge, test.causes) {}

  void judge(const Profile& gpu, Comparisons& comparisons) const {
    const Gauge& gauge = *test_->gauge;
    const double limit = limit_for(gpu, *test_, norm_, count_);
    const double lead = norm_.lead_of(gpu);
    if (ends_badly(gpu, lead, limit)) comparisons.recent.emplace(&gpu, &gauge);
    const double worse_by = gauge.badness_of(gpu.typical) - norm_.expected_of(gpu);
    if (worse_by < limit / 2) return;
    const auto stands_out = [&](double allowed) {
      return worse_by - allowed >= limit && lasts(gpu, gauge, norm_, lead + allowed + limit / 2);
    };
    const double allowed = allowance_for(gpu);
    const bool is_outlier = stands_out(allowed);
    if (!is_outlier && stands_out(0)) comparisons.excused.emplace(&gpu, &gauge);
    if (worse_by - allowed < limit / 2) return;
    comparisons.differences.push_back({&gpu, &gauge, typical_, count_, is_outlier});
    comparisons.differences.back().peers.*gauge.measure = gauge.reading_of(norm_.expected_of(gpu));
  }

 private:
  [[nodiscard]] double allowance_for(const Profile& gpu) const {
    const double doubt = norm_.doubt_about(gpu);
    return test_->allowance ? test_->allowance(gpu, typical_, doubt) : doubt;
  }

  // A part is noisier than the whole, so it takes the last two, or twice the limit in the last.
  [[nodiscard]] bool ends_badly(const Profile& gpu, double lead, double limit) const {
    const auto worse_in = [&](std::size_t part) {
      return test_->gauge->badness_of(gpu.parts.at(part)) - norm_.middle_of_part(part) - lead;
    };
    const double last = worse_in(kParts - 1);
    const double worse_by = std::max(last - limit, std::min(last, worse_in(kParts - 2)));
    if (worse_by < limit || worse_in(0) >= limit / 2) return false;
    Profile lately = gpu;
    lately.typical = gpu.parts.back();
    return worse_by - allowance_for(lately) >= limit;
  }

  const Test* test_;
  std::size_t count_;
  PeerSample typical_;
  Norm norm_;
};

// A node's GPUs often go wrong together, so they are left out where as many are found elsewhere.
Members others_than(const Profile& gpu, const Members& group) {
  Members others = group;
  std::erase_if(others, [&](const Profile* other) { return other->gpu->node == gpu.gpu->node; });
  if (others.size() >= kFewestPeers && 2 * others.size() >= group.size()) return others;
  others = group;
  std::erase(others, &gpu);
  return others;
}

void run_once(const Test& test, Members group, Comparisons& comparisons) {
  const Gauge& gauge = *test.gauge;
  std::erase_if(group, [&](const Profile* member) { return !(member->typical.*gauge.measure); });
  if (group.size() <= kFewestPeers) return;
  const auto badness_of = [&](const Profile* member) { return gauge.badness_of(member->typical); };
  const auto last_of = [&](const Profile* member) { return gauge.badness_of(member->parts.back()); };
  const double best = badness_of(std::ranges::min(group, {}, badness_of));
  const double best_last = last_of(std::ranges::min(group, {}, last_of));
  std::optional<Peers> peers;
  for (const Profile* gpu : group) {
    add_once(comparisons.made[gpu->position], &gauge);
    if (badness_of(gpu) - best < gauge.floor / 2 && last_of(gpu) - best_last < gauge.floor) continue;
    if (group.size() <= kLargestSmallGroup) {
      const Members others = others_than(*gpu, group);
      peers.emplace(others, others.size(), test);
    } else if (!peers) {
      peers.emplace(group, group.size() - 1, test);
    }
    peers->judge(*gpu, comparisons);
  }
}

// Less those that the differences from `first` on name.
Members without_outliers(Members group, const Comparisons& comparisons, std::size_t first) {
  std::set<const Profile*> outliers;
  for (const Difference& difference : std::span(comparisons.differences).subspan(first)) {
    if (difference.is_outlier) outliers.insert(difference.gpu);
  }
  std::erase_if(group, [&](const Profile* member) { return outliers.contains(member); });
  return group;
}

// Once more without the outliers, since in a small group a slow node can hide a GPU that is less slow.
void run(const Test& test, const Members& group, Comparisons& comparisons) {
  const std::size_t first = comparisons.differences.size();
  run_once(test, group, comparisons);
  Members rest = without_outliers(group, comparisons, first);
  if (rest.size() < group.size()) run_once(test, std::move(rest), comparisons);
}

// Chips differ alike under any load, and a few of them can be close by chance, so the spread is taken over all loads.
double least_power_limit(const std::vector<Members>& by_load) {
  double sum = 0;
  std::size_t count = 0;
  for (Members alike : by_load) {
    std::erase_if(alike, [](const Profile* member) { return !member->typical.power_w; });
    if (alike.size() <= kFewestPeers) continue;
    sum += static_cast<double>(alike.size()) * Norm(alike, kPower, kRaisesPower).deviation();
    count += alike.size();
  }
  return count == 0 ? 0 : deviations_among(count - 1) * sum / static_cast<double>(count);
}

void run_link_test(const Gauge& gauge, double (*allowance)(const Profile&, const PeerSample&, LinkStanding),
                   const Members& group, Comparisons& comparisons) {
  constexpr float kLow = 0.75F;
  const float usual = (typical_of(group).*gauge.measure).value_or(0);
  const auto low = std::ranges::count_if(
      group, [&](const Profile* member) { return (member->typical.*gauge.measure).value_or(usual) < kLow * usual; });
  const auto ends = std::ranges::minmax(
      group, {}, [](const Profile* member) { return std::tie(member->gpu->node, member->gpu->index); });
  const auto with_standing = [&](const Profile& gpu, const PeerSample& peers, double /*doubt*/) {
    return allowance(gpu, peers,
                     {.is_only_one_low = low == 1, .is_first_or_last = &gpu == ends.min || &gpu == ends.max});
  };
  run({&gauge, {}, with_standing}, group, comparisons);
}

// What a slow GPU draws is no measure for the others, so it is in none of the groups.
std::vector<Members> compare_clocks_and_group_by_load(const Members& group, Comparisons& comparisons) {
  const std::size_t first = comparisons.differences.size();
  // A straggler is busier than the ranks that wait for it, so like load alone would leave it without peers.
  run({&kSmClock, kLowersClock, clock_allowance}, group, comparisons);
  std::vector<Members> by_load = group_by_load(without_outliers(group, comparisons, first));
  if (by_load.size() > 1) {
    for (const Members& alike : by_load) run({&kSmClock, kLowersClock, clock_allowance}, alike, comparisons);
  }
  run({&kMemoryClock, {}, clock_allowance}, group, comparisons);
  return by_load;
}

}  // namespace

bool Comparisons::was_made(const Profile& gpu, const Gauge& gauge) const {
  return holds(made[gpu.position], &gauge);
}

void compare_within(const Members& group, Comparisons& comparisons) {
  if (group.size() <= kFewestPeers) return;
  const bool has_job = group.front()->job.has_value();
  std::vector<Members> by_load;
  for (const Members& at_work : group_by_work(group)) {
    append(by_load, compare_clocks_and_group_by_load(at_work, comparisons));
    run({&kTemperature, kRaisesHeat, heat_allowance}, at_work, comparisons);
  }
  const Test power{&kPower, kRaisesPower, {}, by_load.size() > 1 ? least_power_limit(by_load) : 0};
  for (const Members& alike : by_load) {
    run(power, alike, comparisons);
    if (has_job) continue;
    // Another node may run another program, with other traffic at the same load.
    for (const Members& on_node : group_by_node(alike)) run_link_test(kNvLink, nvlink_allowance, on_node, comparisons);
  }
  if (!has_job) return;
  run_link_test(kNvLink, nvlink_allowance, group, comparisons);
  run_link_test(kPcie, pcie_allowance, group, comparisons);
}

}  // namespace gpuward::peers
