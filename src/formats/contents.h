#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.h"

namespace gpuward {

struct Line {
  std::string_view text;
  std::size_t number = 0;
};

// Gets each look at a GPU before it is merged with the others. `node` has the host and the time, if they are known.
using OnGpuLook = std::function<void(const Snapshot& node, const Gpu& gpu)>;

// What was found in one file.
struct Contents {
  static constexpr std::size_t kMostParts = 65536;
  static constexpr std::size_t kMostToolEntries = 32768;

  std::string file;
  std::vector<Snapshot> parts;      // each about one node
  std::vector<Unchecked> problems;  // place and cause
  std::size_t tool_entries = 0;     // DCGM results and copies of NCCL runs in `parts`
  OnGpuLook on_look;                // if set, the rows of a CSV go to it alone

  // Joins `part` to the one before it unless they are about different nodes, so that a loop's output stays small.
  void add_listing(Snapshot part);
  // False, with a problem, once the file has given as many results of other tools as are kept.
  bool has_room_for_tools(std::size_t entries, std::size_t line);
  void add_problem(std::size_t line, std::string why);
  [[nodiscard]] std::string place(std::size_t line) const;
};

}  // namespace gpuward
