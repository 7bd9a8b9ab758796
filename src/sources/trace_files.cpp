#include "sources/trace_files.h"

#include "base/text.h"
#include "formats/trace_reader.h"
#include "sources/saved_files.h"
#include "sources/text_decoding.h"

namespace gpuward {
namespace {

constexpr std::size_t kLargestMib = 256;

class TraceFiles {
 public:
  // `walk` reads what the user called `name` into the input that it is given.
  Result<void> read(const std::string& name, const std::function<void(SavedInput&)>& walk) {
    SavedInput input;
    const std::size_t traces_before = traces_;
    input.read_instead = [&](PeekSource& source, const std::string& file) {
      if (!input.unreadable.empty()) return;
      if (const auto done = read_one(source, file); !done) input.unreadable.push_back({file, done.error().message});
    };
    walk(input);
    if (!input.unreadable.empty()) return fail("{}: {}", input.unreadable[0].what, input.unreadable[0].why);
    if (traces_ > traces_before) return {};
    const bool is_one_file = input.files_read_instead == 1 && !others_.empty();
    return is_one_file ? fail("{}: {}", others_.back().what, others_.back().why)
                       : fail("{}: no file in it is a fault trace", name);
  }

  FaultTrace finish() && {
    FaultTrace trace = std::move(builder_).finish();
    trace.left_out.files = std::move(others_);
    return trace;
  }

 private:
  Result<void> read_one(PeekSource& source, const std::string& file) {
    std::string text;
    bool has_begun = false;
    bool fits = true;
    const auto keep = [&](std::string_view lines) {
      has_begun = true;
      fits = text.size() + lines.size() <= kLargestMib << 20;
      if (fits) text += lines;
      return fits;
    };
    // JSON from a program is often a single line.
    auto decoded = read_text(source, keep, kLargestMib);
    if (!fits) return fail("it is larger than {} MiB", kLargestMib);
    if (!decoded && !has_begun && contains(decoded.error().message, "binary")) {
      others_.push_back({file, decoded.error().message});
      return {};
    }
    if (!decoded) return decoded;
    const auto is_trace = read_trace_text(text, file, builder_);
    if (!is_trace) return fail(is_trace.error());
    if (*is_trace) {
      ++traces_;
    } else {
      others_.push_back({file, trim(text).empty() ? "the file is empty"
                                                  : "it holds neither fault events (node_id, event_time, event_type) "
                                                    "nor the output of gpuward history --json"});
    }
    return {};
  }

  TraceBuilder builder_;
  std::size_t traces_ = 0;
  std::vector<Unchecked> others_;
};

}  // namespace

Result<FaultTrace> read_trace(std::span<const std::string> paths) {
  TraceFiles files;
  for (const std::string& path : paths) {
    if (const auto done = files.read(path, [&](SavedInput& input) { read_path(path, input); }); !done)
      return fail(done.error());
  }
  return std::move(files).finish();
}

Result<FaultTrace> read_trace(ByteSource& source, const std::string& name) {
  TraceFiles files;
  return files.read(name, [&](SavedInput& input) { read_stream(source, name, input); }).map([&] {
    return std::move(files).finish();
  });
}

}  // namespace gpuward
