#pragma once

#include <string_view>

#include "model/finding.h"
#include "model/sudo_rule.h"

namespace gpuward::lab {

struct Harm {
  Severity severity = Severity::info;  // for none
  std::string_view text;               // follows "sudo lets users"
};

// What a command allows to one who may run it as root; nothing for a program that is not known.
std::optional<Harm> harm_of(const SudoRule& rule);

}  // namespace gpuward::lab
