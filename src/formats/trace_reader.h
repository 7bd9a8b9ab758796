#pragma once

#include <string>
#include <string_view>

#include "formats/trace_builder.h"

namespace gpuward {

// Reads fault events, or the output of `gpuward history --json`: in a list, or one after another. A history that does
// not name its node is of the node `file`. False if the text holds neither. An error names the line.
Result<bool> read_trace_text(std::string_view text, const std::string& file, TraceBuilder& trace);

}  // namespace gpuward
