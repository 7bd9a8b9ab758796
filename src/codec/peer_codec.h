#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/peers.h"

// JSON for an agent's recent samples. Unknown keys are ignored, so neighbouring versions understand each other.

namespace gpuward {

std::string encode_peers(const std::vector<PeerGpu>& gpus);
Result<std::vector<PeerGpu>> decode_peers(std::string_view text);

}  // namespace gpuward
