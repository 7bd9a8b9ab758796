#include "tenancy/picking.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "model/hardware.h"

namespace gpuward::lab {
namespace {

struct Candidate {
  Share share;
  GpuRef gpu = 0;
  bool is_idle = true;
  std::int64_t to_chosen = 0;  // its closeness to those that the group has, or has been picked so far
  std::int64_t to_free = 0;
};

// One NVLink outweighs any PCI path, and being on one GPU outweighs both.
std::int64_t closeness(const Inventory& inventory, GpuRef a, GpuRef b) {
  constexpr std::int64_t kPerNvLink = 100;
  constexpr std::int64_t kSameGpu = 10'000;
  if (a == b) return kSameGpu;
  const auto& [one, other] = std::tie(inventory.places.at(a), inventory.places.at(b));
  return kPerNvLink * nvlinks_between(inventory.report.gpus[a], inventory.report.gpus[b]) +
         (std::ranges::mismatch(one, other).in1 - one.begin());
}

std::vector<Share> shares_on_offer(const Gpu& gpu, std::string_view profile) {
  if (profile.empty()) return gpu.mig_enabled == true ? std::vector<Share>{} : std::vector{Share{*gpu.uuid, *gpu.uuid}};
  std::vector<Share> shares;
  for (const MigDevice& mig : gpu.mig_devices) {
    if (mig.uuid && mig.profile == profile) shares.push_back({*mig.uuid, *gpu.uuid});
  }
  return shares;
}

struct Pick {
  std::vector<Share> shares;
  std::array<std::int64_t, 3> merit{};  // idle ones, closeness within, and less closeness to those left
};

// Grows a set from one candidate, each time by the best next one.
Pick grow(std::vector<Candidate> left, std::size_t first, std::int64_t count,
          const std::vector<std::vector<std::int64_t>>& between) {
  const auto merit_of = [](const Candidate& each) {
    return std::array<std::int64_t, 3>{each.is_idle ? 1 : 0, each.to_chosen, -each.to_free};
  };
  Pick pick;
  for (auto next = left.begin() + static_cast<std::ptrdiff_t>(first); std::ssize(pick.shares) < count;
       next = std::ranges::max_element(left, {}, merit_of)) {
    const Candidate taken = std::move(*next);
    left.erase(next);
    pick.shares.push_back(taken.share);
    std::ranges::transform(pick.merit, merit_of(taken), pick.merit.begin(), std::plus());
    for (Candidate& other : left) {
      other.to_chosen += between[taken.gpu][other.gpu];
      other.to_free -= between[taken.gpu][other.gpu];
    }
  }
  return pick;
}

std::vector<Share> best_pick(std::vector<Candidate> free, std::int64_t count, const Group& group,
                             const Inventory& inventory) {
  const std::vector<Gpu>& gpus = inventory.report.gpus;
  std::vector<std::vector<std::int64_t>> between(gpus.size());
  for (GpuRef gpu = 0; gpu < gpus.size(); ++gpu) {
    for (GpuRef other = 0; other < gpus.size(); ++other) between[gpu].push_back(closeness(inventory, gpu, other));
  }
  for (Candidate& candidate : free) {
    for (const Candidate& other : free)
      candidate.to_free += &other == &candidate ? 0 : between[candidate.gpu][other.gpu];
    for (const Share& own : group.shares) {
      if (const Gpu* gpu = gpu_of(own, gpus)) candidate.to_chosen += between[candidate.gpu][gpu - gpus.data()];
    }
  }
  Pick best;
  for (std::size_t first = 0; first < free.size(); ++first) {
    Pick pick = grow(free, first, count, between);
    if (first == 0 || pick.merit > best.merit) best = std::move(pick);
  }
  return best.shares;
}

}  // namespace

Ruling<std::vector<Share>> pick_shares(const Lab& lab, const Group& group, const Inventory& inventory,
                                       std::int64_t count, std::string_view profile,
                                       const std::vector<Share>& in_containers) {
  const std::vector<Gpu>& gpus = inventory.report.gpus;
  std::vector<Candidate> free;
  std::int64_t unhealthy = 0;
  for (GpuRef gpu = 0; gpu < gpus.size(); ++gpu) {
    for (const Share& share : gpus[gpu].uuid ? shares_on_offer(gpus[gpu], profile) : std::vector<Share>{}) {
      if (owner_of(share, lab) != nullptr) continue;
      if (inventory.report.gpu_verdicts.at(gpu) == Verdict::healthy) {
        free.push_back({share, gpu, processes_on(share, gpus).empty() && !overlaps(in_containers, share)});
      } else {
        ++unhealthy;
      }
    }
  }
  if (std::ssize(free) < count) {
    return refuse(Rule::one_owner,
                  "{} asked for, and {} healthy and without an owner{}. gpuward lab status shows them; "
                  "an administrator can revoke some, or grant by index",
                  counted(count, profile.empty() ? "GPU" : fmt::format("{} device", profile)),
                  free.size() == 1 ? "1 is" : fmt::format("{} are", free.size()),
                  unhealthy > 0 ? fmt::format(" ({} more not healthy)", unhealthy) : "");
  }

  return best_pick(std::move(free), count, group, inventory);
}

}  // namespace gpuward::lab
