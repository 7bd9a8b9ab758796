#pragma once

#include <memory>

#include "sources/byte_source.h"

namespace gpuward {

bool is_gzip(std::string_view start);

// Reads every member of a gzip stream and checks their checksums, which libarchive does not.
std::unique_ptr<ByteSource> gunzip(ByteSource& source);

}  // namespace gpuward
