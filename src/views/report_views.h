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
std::string render_npd(const Report& report);

std::string render_text(const Explanation& explanation, const Style& style);
std::string render_json(const Explanation& explanation);

std::string render_done_json(std::string_view text, bool changed);
std::string render_bundle_json(std::string_view path, Verdict verdict);

// Parts of a report's text. Each starts with an empty line, and an empty list gives nothing.
std::string finding_text(const Finding& finding, const NodeReport& node, const Style& style);
std::string list_text(std::string_view title, const std::vector<Unchecked>& entries, const Style& style);

// The reason for the verdict, in a line.
std::string headline_of(const NodeReport& node);

// "GPU 0 has persistence mode off (and GPUs 1, 2, 3)".
std::string full_summary(const Finding& finding, const NodeReport& node);

}  // namespace gpuward
