#pragma once

#include <vector>

#include "model/replay.h"

namespace gpuward {

// A recorded fault, with all that is assumed of it. Every policy meets the same ones.
struct ScenarioFault {
  double start = 0;
  double end = 0;
  std::size_t node = 0;
  std::size_t kind = 0;  // a position in Scenario::classes
  bool is_curable = false;
  bool is_repeat = false;
  double stealth = 0;               // of a repeat, from 0 to 1: it is found by what finds a greater share than this
  std::optional<std::size_t> next;  // on the same node
};

struct Scenario {
  std::size_t nodes = 0;              // in the trace
  std::vector<ScenarioFault> faults;  // in order of their starts
  std::vector<FaultClass> classes;
  RecordedFigures recorded;
};

Scenario make_scenario(const FaultTrace& trace, const Assumptions& assumptions, Seconds streak_window);

}  // namespace gpuward
