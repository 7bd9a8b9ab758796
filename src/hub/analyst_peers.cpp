#include "hub/analyst_peers.h"

#include <algorithm>
#include <utility>

namespace gpuward::fleet {

Seconds pause_after(Seconds cost, const HubConfig& config) {
  // A stall, such as a query that waits for a lost database, is not work.
  constexpr Seconds kLongestStretch{300};
  return std::max(config.analyse_every, std::min(40 * cost, kLongestStretch));
}

PeerRounds::PeerRounds(HubParts hub, Worker& worker, std::function<void(const PeerOutcome&)> on_pass)
    : hub_(hub), worker_(worker), on_pass_(std::move(on_pass)), timer_(hub.loop, [this] { step(); }) {}

void PeerRounds::start() {
  timer_.start(hub_.config.analyse_every);
}

void PeerRounds::step() {
  if (gatherer_.is_done()) {
    finish();
    return;
  }
  const double began = steady_seconds();
  auto batch = gatherer_.step(hub_.fleet, precise_time_now());
  cost_ += Seconds(steady_seconds() - began);
  if (!batch) {
    timer_.start(Seconds(0));
    return;
  }
  worker_.run(
      [outcome = outcome_, gpus = std::move(*batch)]() mutable {
        const double start = steady_seconds();
        outcome->compare(std::exchange(gpus, {}));
        return Seconds(steady_seconds() - start);
      },
      [this](Seconds cost) {
        cost_ += cost;
        timer_.start(Seconds(0));
      });
}

void PeerRounds::finish() {
  const auto outcome = std::exchange(outcome_, std::make_shared<PeerOutcome>());
  on_pass_(*outcome);
  latest_ = std::move(outcome->peers);
  latest_.as_of = precise_time_now();
  latest_.gpus = static_cast<std::int64_t>(gatherer_.gpus());
  latest_.nodes = static_cast<std::int64_t>(gatherer_.nodes());
  gatherer_ = {};
  timer_.start(pause_after(std::exchange(cost_, {}), hub_.config));
}

}  // namespace gpuward::fleet
