#pragma once

#include <map>

#include "demo/scenes.h"

namespace gpuward::demo {

// Plays the scenes on a cluster: first a fixed opening, most of it in the past, and then a round of them for ever.
class Script {
 public:
  explicit Script(Cluster& cluster);

  void play_past(double date_now);
  void play(Clock now);

 private:
  struct Cue {
    Scene scene = nullptr;
    std::size_t node = 0;
    std::size_t gpu = 0;
  };

  void play_cues();
  void improvise();

  Cluster& cluster_;
  Dice dice_{"script"};
  std::multimap<double, Cue> cues_;  // by when they are due
  std::size_t acts_ = 0;
  double next_act_at_;
};

}  // namespace gpuward::demo
