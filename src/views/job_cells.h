#pragma once

#include "model/fleet_jobs.h"
#include "usage/comparison.h"
#include "views/cells.h"

// The fields of `jobs --json` and `--csv`. They may be added to, and never changed; docs/jobs.md describes them.

namespace gpuward {

Cells cells_of(const JobRow& row);
Cells cells_of(const fleet::FleetJobRow& row);
Cells cells_of(const fleet::JobPart& part);
Cells cells_of(const JobGroup& group, std::string_view key_name);  // no key, with an empty name
Cells cells_of(const Contrast& contrast);
Cells cells_of(const DeviceUse& use);
Cells cells_of(const HostMeasures<Total>& host);

Text date_text(Decimal seconds_since_1970);  // RFC 3339
Decimal as_percent(Decimal share);

}  // namespace gpuward
