#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace gpuward {

// Those up to `held` are automatic, and count against the cap. A person asked for the rest.
enum class Tag {
  claim,
  draining,
  remedy,
  testing,
  held,
  manual,
  maintenance,
  test_requested,
  test_running,
  test_failed,
  maintenance_failed
};
constexpr auto names_of(Tag /*unused*/) {
  return std::to_array<std::string_view>({"claim", "draining", "remedy", "testing", "held", "manual", "maintenance",
                                          "test-requested", "test-running", "test-failed", "maintenance-failed"});
}

// What gpuward writes as the reason for a drain: "gpuward: TEXT [TAG]". It is all that nodes and commands know of each
// other, so every version must go on reading it.
struct Mark {
  std::string text;
  Tag tag = Tag::manual;
  std::int64_t level = 0;  // of a requested test

  bool operator==(const Mark&) const = default;

  [[nodiscard]] bool is_automatic() const { return tag <= Tag::held; }
  [[nodiscard]] std::string reason() const;
};

// Nothing for anyone else's reason, or for one of ours that a person has added to.
std::optional<Mark> parse_mark(std::string_view reason);

}  // namespace gpuward
