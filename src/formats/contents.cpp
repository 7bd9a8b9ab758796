#include "formats/contents.h"

#include <fmt/core.h>

#include "model/merge.h"

namespace gpuward {

void Contents::add_listing(Snapshot part) {
  part.origin = file;
  if (on_look) {
    for (const Gpu& gpu : part.gpus) on_look(part, gpu);
  }
  if (!parts.empty() && parts.back().host == part.host && !contradict(parts.back(), part)) {
    merge_node(parts.back(), std::move(part), Prefer::worse);
  } else if (parts.size() < kMostParts) {
    parts.push_back(std::move(part));
  } else if (problems.empty()) {
    problems.push_back({file, fmt::format("it describes more than {} nodes", kMostParts)});
  }
}

bool Contents::has_room_for_tools(std::size_t entries, std::size_t line) {
  const bool had_room = tool_entries <= kMostToolEntries;
  tool_entries += entries;
  if (tool_entries <= kMostToolEntries) return true;
  if (had_room) add_problem(line, fmt::format("the file holds more than {} test results; split it", kMostToolEntries));
  return false;
}

void Contents::add_problem(std::size_t line, std::string why) {
  constexpr std::size_t kMostProblems = 16;
  if (problems.size() < kMostProblems) problems.push_back({place(line), std::move(why)});
}

std::string Contents::place(std::size_t line) const {
  return fmt::format("{}:{}", file, line);
}

}  // namespace gpuward
