#pragma once

#include <array>
#include <string>
#include <string_view>

namespace gpuward {

// The scheduler has the node out of service. The life cycle's phase says so only of a drain that it manages.
struct Drain {
  // A `person` asked gpuward or a hub for it. That of `another` was not made through gpuward, which leaves it alone.
  enum class By { gpuward, person, another };

  By by = By::another;
  std::string reason;

  bool operator==(const Drain&) const = default;
};

constexpr auto names_of(Drain::By /*unused*/) {
  return std::to_array<std::string_view>({"gpuward", "person", "another"});
}

}  // namespace gpuward
