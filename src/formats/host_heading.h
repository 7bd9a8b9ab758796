#pragma once

#include <string>
#include <string_view>

#include "formats/line_prefix.h"

namespace gpuward {

// Follows the headings of dshbak and clush -b, which name the hosts of the lines below them between two rules.
class HostHeading {
 public:
  enum class Change { none, rule, hosts };

  Change read(const PrefixedLine& line);

  // Empty if the line is under no heading.
  [[nodiscard]] std::string_view hosts_of(const PrefixedLine& line) const;

 private:
  enum class Seen { nothing, rule, name };

  Seen seen_ = Seen::nothing;
  std::string origin_;  // of the last rule
  std::string candidate_;
  std::string hosts_;
};

}  // namespace gpuward
