#include "remedy/cap.h"

#include <algorithm>
#include <tuple>

#include "base/lists.h"

namespace gpuward {
namespace {

bool is_claim(const NodeState& node) {
  return node.mark && node.mark->tag == Tag::claim;
}

bool comes_first(const NodeState& other, const NodeState& node, double now) {
  // Its node has died, and will never withdraw it.
  constexpr double kAbandonedSeconds = 120;
  if (!is_claim(node) || !is_claim(other) || now - static_cast<double>(other.out_since.value_or(0)) > kAbandonedSeconds)
    return true;
  return std::tie(other.out_since, other.name) < std::tie(node.out_since, node.name);
}

}  // namespace

std::int64_t cap_of_partition(std::int64_t nodes, const RemedyPolicy& policy) {
  constexpr double kRounding = 1e-9;  // 0.29 * 100 is just under 29
  return std::max<std::int64_t>(1,
                                static_cast<std::int64_t>(static_cast<double>(nodes) * policy.cap_share + kRounding));
}

Admission admit(const NodeState& node, std::span<const NodeState> fleet, const RemedyPolicy& policy, double now) {
  Admission admission;
  const auto judge = [&](const Text& partition) {
    std::int64_t size = 0;
    std::int64_t others = 0;
    std::int64_t ahead = 0;
    for (const NodeState& other : fleet) {
      if (partition && !holds(other.partitions, *partition)) continue;
      ++size;
      if (other.name == node.name || !other.mark || !other.mark->is_automatic()) continue;
      ++others;
      ahead += comes_first(other, node, now) ? 1 : 0;
    }
    const std::int64_t cap = partition ? cap_of_partition(size, policy) : std::max<std::int64_t>(policy.cap_nodes, 1);
    if (ahead >= cap) {
      admission = {Admission::Answer::no, fmt::format("{} is at its cap of {} drained by gpuward",
                                                      partition ? "partition " + *partition : "the cluster", cap)};
    } else if (others >= cap) {
      admission.answer = std::max(admission.answer, Admission::Answer::wait);
    }
  };
  judge(std::nullopt);
  for (const std::string& partition : node.partitions) judge(partition);
  return admission;
}

}  // namespace gpuward
