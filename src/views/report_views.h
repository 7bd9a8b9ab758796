#pragma once

#include <string>

#include "model/explanation.h"
#include "model/report.h"
#include "views/style.h"

// Each returns the whole output, ending with a newline, and lets no control code through from the input.

namespace gpuward {

std::string render_text(const Report& report, const Style& style);
std::string render_json(const Report& report);
std::string render_nagios(const Report& report);

std::string render_text(const Explanation& explanation, const Style& style);
std::string render_json(const Explanation& explanation);

std::string render_done_json(std::string_view text, bool changed);
std::string render_bundle_json(std::string_view path, Verdict verdict);

// "GPU 0 has persistence mode off (and GPUs 1, 2, 3)".
std::string full_summary(const Finding& finding, const NodeReport& node);

}  // namespace gpuward
