#pragma once

#include <string>
#include <vector>

#include "model/life_cycle.h"
#include "model/node_outcome.h"
#include "remedy/scheduler.h"
#include "views/style.h"

namespace gpuward {

struct FleetView {
  std::vector<NodeState> nodes;
  bool is_frozen = false;
  bool shows_work = true;             // whether is_busy means anything
  std::int64_t automatic_drains = 0;  // in the whole cluster
};

std::string render_fleet_text(const FleetView& fleet, const Style& style);
std::string render_fleet_json(const FleetView& fleet);

std::string render_outcomes_text(const std::vector<NodeOutcome>& outcomes);
std::string render_outcomes_json(const std::vector<NodeOutcome>& outcomes);

std::string render_steps_text(const std::vector<Step>& steps, const Style& style);
std::string render_steps_json(const std::vector<Step>& steps);

// What a webhook or a command is told of a step that needs a person.
std::string render_step_notice(const Step& step, const NodeReport& node);

}  // namespace gpuward
