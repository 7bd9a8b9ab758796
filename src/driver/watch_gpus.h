#pragma once

#include <functional>

#include "base/result.h"
#include "base/time.h"
#include "model/gpu.h"

namespace gpuward {

// Samples every GPU as the agent does, for `span` from the first answer, which may take up to `timeout`. Fails if no
// GPU gives one.
Result<void> watch_gpus(Seconds interval, Seconds span, Seconds timeout,
                        const std::function<void(const Gpu&)>& on_sample);

}  // namespace gpuward
