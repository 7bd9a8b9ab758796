#pragma once

#include <string>

#include "usage/peers/report.h"
#include "views/style.h"

namespace gpuward {

std::string render_peers_text(const PeerReport& report, const Style& style);
std::string render_peers_json(const PeerReport& report);

}  // namespace gpuward
