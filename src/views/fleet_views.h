#pragma once

#include <string>

#include "model/fleet_api.h"
#include "views/style.h"

namespace gpuward::fleet {

// What a vendor needs to open a case, as plain text.
Ticket render_ticket(const GpuDetail& gpu, std::int64_t now, bool is_simulated);

}  // namespace gpuward::fleet
