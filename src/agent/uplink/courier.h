#pragma once

#include <string>

#include "agent/uplink/mailbox.h"
#include "base/child.h"
#include "config/hub_config.h"

namespace gpuward::uplink {

struct Errand {
  const UplinkConfig& config;
  std::string node;
  std::string state_dir;
  Number order_in_hand;  // the agent is carrying it out, or has its result
};

// The agent's child that talks to the hubs and keeps the outbox, for as long as the agent lives.
//
// Each letter is a Report in JSON. Its records are for the outbox, and its serial counts the agent's beats: a report
// is due at each, so an agent that has hung falls silent.
[[noreturn]] void run_courier(const Errand& errand, Mailbox& mailbox, const LineSink& tell);

}  // namespace gpuward::uplink
