#pragma once

#include <string>
#include <vector>

#include "mig/report.h"
#include "views/style.h"

namespace gpuward::mig {

// `mig show`. The plans have no goals.
std::string render_state_text(const Report& report, const Style& style);

// `mig plan` and `mig apply`. With `lists_all`, every placement and every way to fill the rest.
std::string render_plan_text(const Report& report, bool lists_all, const Style& style);

// `mig plan` with nothing wanted: each way to fill these GPUs.
std::string render_choices_text(const Report& report, const Style& style);

// For all of them.
std::string render_json(const Report& report);

}  // namespace gpuward::mig
