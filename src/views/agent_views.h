#pragma once

#include <map>
#include <string>

#include "model/memory.h"
#include "model/status.h"
#include "model/uplink_status.h"
#include "views/style.h"

namespace gpuward {

// The JSON of `check`, with an "agent" object added.
std::string render_status_json(const AgentStatus& status, const std::optional<UplinkStatus>& uplink = {});

// What a webhook or a command is told.
std::string render_change_json(const Change& change, const NodeReport& node);

// "opened: critical: GPU 3 fell off the PCIe bus (reboot)"
std::string describe_change(const Change& change);

std::string render_history_text(const NodeMemory& history, bool with_days, const Style& style);
std::string render_history_json(const NodeMemory& history);

// One screen of `gpuward top`. `users` names the owner of each process.
std::string render_top(const AgentStatus& status, const std::map<std::int64_t, std::string>& users, const Style& style);

}  // namespace gpuward
