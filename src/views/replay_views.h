#pragma once

#include <string>

#include "model/replay.h"
#include "views/style.h"

namespace gpuward {

std::string render_replay_text(const Replay& replay, const Style& style);
std::string render_replay_json(const Replay& replay);

// As it would be given to its option: "15m", "0.5".
std::string format_assumption(const Assumption& assumption, const Assumptions& values);

}  // namespace gpuward
