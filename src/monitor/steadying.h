#pragma once

#include <functional>

#include "monitor/look.h"

namespace gpuward {

// Keeps findings from flickering. A state must last before it counts, and be gone for a while before it stops counting;
// time in which its GPU could not be read counts for neither. Findings from the log pass straight through.
class Steadying {
 public:
  // Takes up the incidents that were open when the agent last stopped.
  explicit Steadying(const std::vector<Incident>& open);

  // `undecided` names subjects, such as site checks, that have no fresh result.
  Findings steady(const Look& look, Findings raw, const std::vector<std::string>& undecided);

  // Ends the findings that `matches` picks at once.
  void drop_if(const std::function<bool(const Finding&)>& matches);

 private:
  struct Tracked {
    Finding finding;
    double present_s = 0;
    double absent_s = 0;
    bool counts = false;
  };

  std::vector<Tracked> tracked_;
};

}  // namespace gpuward
