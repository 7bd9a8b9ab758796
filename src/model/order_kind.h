#pragma once

#include "base/enum_names.h"

namespace gpuward {

// All that a hub can ask of a node.
enum class OrderKind { drain, test, resume };
constexpr auto names_of(OrderKind /*unused*/) {
  return std::to_array<std::string_view>({"drain", "test", "resume"});
}

}  // namespace gpuward
