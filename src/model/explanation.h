#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"

namespace gpuward {

// What a code or a kind of finding means, and what to do about it.
struct Explanation {
  std::string_view id;
  Text code;
  bool in_catalogue = true;
  Text name;           // of the code
  Text nvidia_advice;  // what NVIDIA's catalogue or guide says of the code
  std::string meaning;
  Text note;  // when the handling below does not apply
  std::optional<Severity> severity;
  std::optional<Action> action;
  Text fix;
  Text clears_when;
  std::vector<std::string> codes;  // those that lead to this kind of finding
};

}  // namespace gpuward
