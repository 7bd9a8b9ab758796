#pragma once

#include "lab/service/call.h"

// Docker answers nothing about a container while files are copied to or from it, which can take hours.

namespace gpuward::lab {

// Waits for any copy to end, for as long as the caller does, and keeps the next out until the file is closed.
Result<Fd> await_copies(const Call& call, const Claim& claim);

// False if there was none.
bool end_copy(const Call& call, const Claim& claim);

}  // namespace gpuward::lab
