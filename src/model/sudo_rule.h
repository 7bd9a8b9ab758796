#pragma once

#include <string>
#include <vector>

#include "model/evidence.h"

namespace gpuward::lab {

// One command that some users may run, with the aliases spelled out.
struct SudoRule {
  std::vector<std::string> users;      // "alice", "%students", "ALL"
  std::vector<std::string> run_as;     // users, and groups as ":docker"
  std::string program;                 // a path, a folder, a pattern, or "ALL"
  std::vector<std::string> arguments;  // none for any; one empty one for none
  std::string file;
  Evidence line;
  bool needs_roots_password = false;
};

}  // namespace gpuward::lab
