#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/workload.h"
#include "views/metrics_page.h"

namespace gpuward {

// One container's place on one device, as dcgm-exporter labels it.
struct PodSeries {
  Labels labels;
  GpuMeasures<Decimal> share;  // its pod's
};

// By Device::number().
using PodsByDevice = std::map<std::string, std::vector<PodSeries>>;

PodsByDevice pods_by_device(const std::vector<Holding>& holdings, bool with_uid);

}  // namespace gpuward
