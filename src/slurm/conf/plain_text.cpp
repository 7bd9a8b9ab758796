#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/files.h"
#include "base/text.h"
#include "slurm/conf/conf_file.h"
#include "sources/gzip_source.h"
#include "sources/text_decoding.h"

namespace gpuward::slurm_conf {
namespace {

// In a comment they do no harm.
bool has_terminal_codes(std::string_view text) {
  if (!contains(text, "\x1b")) return false;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (contains(line.substr(0, line.find('#')), "\x1b")) return true;
  }
  return false;
}

std::string_view oddity_of(std::string_view bytes) {
  if (is_gzip(bytes)) return "is compressed with gzip";
  if (bytes.starts_with("\xef\xbb\xbf")) return "starts with a byte order mark";
  if (contains(bytes.substr(0, 4), std::string_view("\0", 1))) return "is UTF-16";
  return has_terminal_codes(bytes) ? "holds a terminal's colour codes" : "";
}

}  // namespace

Result<Text> load_from_disk(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return Text();
    return fail("{}: {}", path, errno_text());
  }
  if (path == "/dev/null") return Text("");
  if (!S_ISREG(status.st_mode)) return fail("{}: it is not a regular file", path);
  if (static_cast<std::size_t>(status.st_size) > kLargestConfMib << 20)
    return fail("{}: it is larger than {} MiB", path, kLargestConfMib);
  auto bytes = read_file(path, kLargestConfMib << 20);
  if (!bytes) return fail("{}: {}", path, bytes.error().message);
  return Text(std::move(*bytes));
}

Result<PlainText> as_plain_text(std::string bytes) {
  PlainText plain{.was = oddity_of(bytes)};
  if (plain.was.empty()) {
    if (std::ranges::count(std::string_view(bytes).substr(0, 4096), '\0') > 1) return fail("it is not text");
    return PlainText{.text = std::move(bytes)};
  }
  MemorySource memory(bytes);
  const auto expanded = is_gzip(bytes) ? gunzip(memory) : nullptr;
  PeekSource source(expanded ? *expanded : memory);
  const auto fits = [&] { return plain.text.size() <= kLargestConfMib << 20; };
  const auto decoded = read_text(source, [&](std::string_view lines) {
    plain.text += lines;
    return fits();
  });
  if (!decoded) return fail(decoded.error());
  if (!fits()) return fail("it is larger than {} MiB", kLargestConfMib);
  return plain;
}

}  // namespace gpuward::slurm_conf
