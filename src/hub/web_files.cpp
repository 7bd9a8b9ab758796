#include "hub/web_files.h"

#include <array>

namespace gpuward::fleet {

std::span<const WebFile> web_files() {
  using std::string_view_literals::operator""sv;
  static constexpr std::array kFiles{
#include "web_files.inc"
  };
  return kFiles;
}

}  // namespace gpuward::fleet
