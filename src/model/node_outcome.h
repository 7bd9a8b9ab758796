#pragma once

#include <array>
#include <string>
#include <string_view>

namespace gpuward {

// What became of one node in a command for many.
struct NodeOutcome {
  // From the best to the worst. The last three are also the command's exit statuses 1 to 3.
  enum class End { done, unchanged, skipped, failed, unknown };

  std::string node;
  End end = End::done;
  std::string detail;
};
constexpr auto names_of(NodeOutcome::End /*unused*/) {
  return std::to_array<std::string_view>({"done", "unchanged", "skipped", "failed", "unknown"});
}

}  // namespace gpuward
