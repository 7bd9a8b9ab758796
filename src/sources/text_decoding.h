#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sources/byte_source.h"

namespace gpuward {

// Turns a file as people save it into clean UTF-8 lines: UTF-16 is converted, and byte order marks, carriage returns,
// NULs and terminal escapes are dropped. `on_lines` gets whole lines in large blocks, and returns false to stop.
// Fails on binary data, on a line longer than `longest_line_mib`, which is a power of two, and when the source does.
Result<void> read_text(PeekSource& source, const std::function<bool(std::string_view lines)>& on_lines,
                       std::size_t longest_line_mib = 4);

// The same decoding for a reader that asks for its text, with lines of any length. Reading fails on binary data.
std::unique_ptr<ByteSource> clean_text(PeekSource& source);

// A settings file of at most 1 MiB, gzipped or not, decoded in the same way. An error names the file.
Result<std::string> read_text_file(const std::string& path);

}  // namespace gpuward
