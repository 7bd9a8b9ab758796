#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"
#include "sources/byte_source.h"

namespace gpuward {

// What a set of files says, before it is sorted into nodes.
struct SavedInput {
  std::vector<Snapshot> parts;
  std::vector<Unchecked> unreadable;  // file or place, and cause
};

// A file, a folder with all below it, or "-" for standard input.
void read_path(const std::string& path, SavedInput& input);

// One file's bytes: text, or any nesting of compression and archives around text.
void read_stream(ByteSource& source, const std::string& name, SavedInput& input);

}  // namespace gpuward
