#pragma once

#include <array>
#include <string_view>

// What the simulated users run. The names are made up.

namespace gpuward::demo {

// What a program asks of each of its GPUs, and of the host. All but the last are shares.
struct Load {
  double utilization = 0;
  double sm = 0;
  double tensor = 0;
  double memory = 0;
  double cpus = 0;
  double io_stall = 0;
  double nvlink_gb_per_s = 0;
};

struct JobKind {
  std::string_view partition;
  int weight = 1;  // how often it comes, against the others of its partition
  std::string_view name;
  std::string_view user;
  std::string_view account;  // none for a container on a lab's server, whose partition is its group
  std::size_t nodes = 1;
  std::size_t gpus = 1;  // on each node
  Load load;
  std::size_t unused_gpus = 0;  // of those
};

constexpr Load kTraining{0.96, 0.84, 0.58, 0.88, 0.45, 0.01, 140};
constexpr Load kTuning{0.91, 0.72, 0.44, 0.70, 0.40, 0.02, 60};
constexpr Load kSimulating{0.94, 0.78, 0.05, 0.45, 0.30, 0.01, 0};
constexpr Load kServing{0.74, 0.58, 0.35, 0.90, 0.20, 0.01, 0};
constexpr Load kForgotten{0, 0, 0, 0.12, 0.01, 0, 0};
constexpr Load kWaitingForDisk{0.31, 0.24, 0.14, 0.62, 0.15, 0.62, 12};
constexpr Load kWaitingForCpu{0.36, 0.27, 0.15, 0.50, 0.97, 0.02, 0};
constexpr Load kTiny{0.66, 0.09, 0.02, 0.07, 0.20, 0.01, 0};

inline constexpr auto kJobKinds = std::to_array<JobKind>({
    {"h100", 3, "pretrain-13b", "ada", "language", 4, 8, kTraining},
    {"h100", 3, "diffusion-xl", "ben", "vision", 2, 8, kTraining},
    {"h100", 2, "reward-model", "cy", "language", 2, 8, kTuning},
    {"h100", 3, "finetune-7b", "dee", "language", 1, 8, kTuning},
    {"h100", 1, "video-encoder", "eli", "vision", 2, 8, kWaitingForDisk},
    {"h100", 1, "eval-suite", "fay", "speech", 1, 8, kTuning, 7},
    {"a100", 3, "protein-fold", "gus", "biology", 1, 8, kTuning},
    {"a100", 3, "md-membrane", "hal", "chemistry", 1, 4, kSimulating},
    {"a100", 3, "asr-train", "fay", "speech", 1, 4, kTuning},
    {"a100", 2, "detector", "ben", "vision", 1, 4, kTraining},
    {"a100", 1, "augment-sweep", "ivy", "vision", 1, 4, kWaitingForCpu},
    {"a100", 1, "graph-net", "hal", "chemistry", 1, 1, kTiny},
    {"a100", 1, "notebook", "eli", "vision", 1, 2, kForgotten},
    {"l40s", 4, "batch-inference", "cy", "language", 1, 4, kServing},
    {"l40s", 2, "render", "ivy", "vision", 1, 2, kSimulating},
    {"l40s", 1, "notebook", "gus", "biology", 1, 1, kForgotten},
    {"robotics", 3, "robotics-policy", "kim", "", 1, 2, kTuning},
    {"robotics", 1, "robotics-desktop", "lou", "", 1, 1, kForgotten},
    {"genomics", 1, "genomics-basecall", "ned", "", 1, 2, kSimulating},
    {"imaging", 2, "imaging-segment", "pia", "", 1, 2, kTuning},
    {"imaging", 1, "imaging-notebook", "quin", "", 1, 1, kTiny},
    {"climate", 1, "climate-downscale", "sam", "", 1, 2, kSimulating},
});

}  // namespace gpuward::demo
