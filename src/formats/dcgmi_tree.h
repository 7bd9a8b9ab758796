#pragma once

#include <span>
#include <string>

#include "formats/contents.h"

namespace gpuward {

// dcgmi health and dcgmi nvlink -e print a tree, as a table or as JSON. This is one entry of it, from either.
struct DcgmiEntry {
  std::string label;  // empty where the value goes on from the entry before
  std::string value;
  std::size_t line = 0;
};

constexpr std::size_t kMostDcgmiEntries = 16384;
constexpr std::string_view kDcgmiHealthTitle = "Health Monitor Report";
constexpr std::string_view kDcgmiNvlinkTitle = "NVLINK Error Counts";

// Takes the title and then the other entries, parents first. False if the title is neither of the above.
bool read_dcgmi_tree(std::span<const DcgmiEntry> entries, bool is_whole, Contents& contents);

}  // namespace gpuward
