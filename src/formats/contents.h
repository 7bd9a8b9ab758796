#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.h"

namespace gpuward {

struct Line {
  std::string_view text;
  std::size_t number = 0;
};

// What was found in one file.
struct Contents {
  static constexpr std::size_t kMostParts = 65536;

  std::string file;
  std::vector<Snapshot> parts;      // each about one node
  std::vector<Unchecked> problems;  // place and cause

  // Joins `part` to the one before it unless they are about different nodes, so that a loop's output stays small.
  void add_listing(Snapshot part);
  void add_problem(std::size_t line, std::string why);
  [[nodiscard]] std::string place(std::size_t line) const;
};

}  // namespace gpuward
