#pragma once

#include <string>

#include "model/gres_plan.h"
#include "model/report.h"
#include "views/style.h"

namespace gpuward {

// gres.conf itself, with all else in comments, so that the output can be redirected into place.
std::string render_text(const GresPlan& plan);
std::string render_json(const GresPlan& plan);

// Each of the report's entries is a file. `release` is the Slurm that they were judged for.
std::string render_lint_text(const Report& report, std::string_view release, const Style& style);
std::string render_lint_json(const Report& report, std::string_view release);

}  // namespace gpuward
