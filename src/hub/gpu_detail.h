#pragma once

#include "hub/route.h"

namespace gpuward::fleet {

// Gathers all that is known of the GPU that the call names, and answers with what `finish` makes of it.
HttpResponse with_gpu(const Call& call, std::function<HttpResponse(const GpuDetail&)> finish);

}  // namespace gpuward::fleet
