#pragma once

#include "sources/tar.h"

namespace gpuward::lab {

// Unpacks an archive whose first entry holds all the others, and puts that entry in `folder` as `name`; with an empty
// name, its contents. Whatever the archive says, and whatever links are there or come meanwhile, nothing is written
// anywhere else. A file is replaced whole or not at all. Gives the names of the devices and pipes that were left out.
Result<std::vector<std::string>> unpack(TarReader& in, const std::string& folder, const std::string& name);

}  // namespace gpuward::lab
