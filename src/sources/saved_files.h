#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.h"
#include "sources/byte_source.h"

namespace gpuward {

// What a set of files says, before it is sorted into nodes.
struct SavedInput {
  std::vector<Snapshot> parts;
  std::vector<Unchecked> unreadable;  // file or place, and cause

  // If set, it sees each file's clean text too, in blocks of whole lines.
  std::function<void(const std::string& file, std::string_view lines)> on_text;
  // For a command that reads another format: it gets each unpacked file, and `parts` stays empty.
  std::function<void(PeekSource& source, const std::string& name)> read_instead;
  std::size_t files_read_instead = 0;

  [[nodiscard]] std::size_t size() const { return parts.size() + unreadable.size() + files_read_instead; }
};

// A file, a folder with all below it, or "-" for standard input.
void read_path(const std::string& path, SavedInput& input);

// One file's bytes: text, or any nesting of compression and archives around text.
void read_stream(ByteSource& source, const std::string& name, SavedInput& input);

// The same for bytes in memory, such as a program's output. Evidence and errors call it `name`.
void read_memory(std::string_view bytes, const std::string& name, SavedInput& input);

// The reports of dcgmi and nccl-tests among the parts, each run once. Empty if none was recognised.
ToolReports tool_reports_in(const SavedInput& input);

}  // namespace gpuward
