#pragma once

#include "model/finding.h"

namespace gpuward {

// The values are the exit statuses.
enum class Verdict { healthy = 0, warn = 1, drain = 2, unknown = 3 };
constexpr auto names_of(Verdict /*unused*/) {
  return std::to_array<std::string_view>({"healthy", "warn", "drain", "unknown"});
}

// A known fault outranks an unknown, which outranks health.
Verdict worse_of(Verdict a, Verdict b);
Verdict verdict_for(Severity severity);

}  // namespace gpuward
