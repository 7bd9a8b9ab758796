#pragma once

#include <string>
#include <string_view>

#include "model/report.h"
#include "views/style.h"

namespace gpuward {

// What a lint found in one file or cluster. `aside` follows the verdict.
std::string lint_text(const NodeReport& judged, Verdict verdict, std::string_view aside, const Style& style);

}  // namespace gpuward
