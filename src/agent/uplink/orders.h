#pragma once

#include <atomic>
#include <vector>

#include "agent/life_cycle/site.h"
#include "model/uplink.h"

namespace gpuward::uplink {

// Whether the agent is paused, in memory that it shares with the process of an order.
using PauseFlag = std::atomic<bool>;

// Those of the configuration that this node can carry out.
std::vector<OrderKind> orders_allowed(const Site& site);

// Blocks, for as long as a test may take. It never lifts a drain that is not gpuward's.
fleet::OrderResult carry_out(const fleet::Order& order, const Site& site, const PauseFlag& is_paused);

}  // namespace gpuward::uplink
