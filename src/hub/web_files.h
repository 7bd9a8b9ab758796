#pragma once

#include <span>
#include <string_view>

namespace gpuward::fleet {

struct WebFile {
  std::string_view path;  // "/", "/app.js"
  std::string_view content_type;
  std::string_view body;
};

// The web page, as the build made it from web/.
std::span<const WebFile> web_files();

}  // namespace gpuward::fleet
