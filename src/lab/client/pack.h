#pragma once

#include "sources/tar.h"

namespace gpuward::lab {

// Writes `path` and all under it, as `top` and the names under that. No link is followed. Gives the paths of the
// devices, sockets and pipes that were left out.
Result<std::vector<std::string>> pack(const std::string& path, const std::string& top, TarWriter& out);

}  // namespace gpuward::lab
