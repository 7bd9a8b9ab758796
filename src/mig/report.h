#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "mig/plan.h"
#include "model/gres_plan.h"

namespace gpuward::mig {

enum class Outcome {
  planned,
  impossible,
  unchanged,
  changed,
  pending,   // a mode waits for the next boot
  refused,   // and nothing was touched
  restored,  // it failed, and the old layout is back
  broken,    // it failed, and so did putting the old layout back
};
constexpr auto names_of(Outcome /*unused*/) {
  return std::to_array<std::string_view>(
      {"planned", "impossible", "unchanged", "changed", "pending", "refused", "restored", "broken"});
}

// How to have mig-manager make the change.
struct Handover {
  Text config;  // to add to its own, if that lacks it
  std::string command;
};

// Of `mig plan` and `mig apply`.
struct Report {
  std::vector<GpuPlan> gpus;
  Outcome outcome = Outcome::planned;
  Text reason;
  std::optional<Handover> handover;
  std::optional<GresPlan> gres;
  std::vector<std::string> notes;

  // Whether the layouts in `gpus` are, or could become, those of the node.
  [[nodiscard]] bool holds_layouts() const {
    return outcome == Outcome::planned || outcome == Outcome::unchanged || outcome == Outcome::changed;
  }
};

}  // namespace gpuward::mig
