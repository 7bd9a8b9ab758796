#include "sources/bundle.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <numeric>
#include <vector>

#include "base/files.h"
#include "base/time.h"
#include "codec/snapshot_codec.h"
#include "formats/file_reader.h"

namespace gpuward {
namespace {

constexpr std::size_t kBlock = 512;

using Gzip = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

bool write_data(const Gzip& tar, std::string_view bytes) {
  return ::gzfwrite(bytes.data(), 1, bytes.size(), tar.get()) == bytes.size();
}

// A ustar header. libarchive's writer would bring libxml2 and ICU into every start of the program, prologs included.
bool start_member(const Gzip& tar, std::string_view name, std::size_t size) {
  std::string header(kBlock, '\0');
  const auto put = [&](std::size_t offset, std::string_view field) { header.replace(offset, field.size(), field); };
  put(0, name);
  put(100, "0000600");
  put(108, "0000000");
  put(116, "0000000");
  put(124, fmt::format("{:011o}", size));
  put(136, fmt::format("{:011o}", unix_time_now()));
  put(148, "        0");  // the checksum counts itself as spaces; then the type, a regular file
  put(257, "ustar");
  put(263, "00");
  put(148, fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0), '\0'));
  return write_data(tar, header);
}

bool end_member(const Gzip& tar, std::size_t size) {
  return write_data(tar, std::string((kBlock - size % kBlock) % kBlock, '\0'));
}

bool write_log(const Gzip& tar, std::FILE* log) {
  const auto size = static_cast<std::size_t>(std::ftell(log));
  if (std::fseek(log, 0, SEEK_SET) != 0 || !start_member(tar, "kernel.log", size)) return false;
  std::vector<char> buffer(64 << 10);
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), log)) {
    if (!write_data(tar, {buffer.data(), count})) return false;
  }
  return end_member(tar, size);
}

}  // namespace

Result<LogSpool> LogSpool::create() {
  std::FILE* file = std::tmpfile();
  // A sick node's /tmp is often full or read-only.
  if (file == nullptr) file = ::fdopen(::memfd_create("kernel.log", MFD_CLOEXEC), "w+");
  if (file == nullptr) return fail("cannot make a temporary file: {}", errno_text());
  LogSpool spool(file);
  spool.append(fmt::format("{}\n", kCurrentBootHeading));
  return spool;
}

void LogSpool::append(std::string_view lines) {
  static_cast<void>(std::fwrite(lines.data(), 1, lines.size(), file_.get()));  // write_bundle asks ferror()
}

Result<void> write_bundle(int output, const Snapshot& node, LogSpool& log) {
  if (std::fflush(log.file_.get()) != 0 || std::ferror(log.file_.get()) != 0) {
    return fail("cannot keep the kernel log in a temporary file: {}", errno_text());
  }
  const std::string snapshot = encode_snapshot(node) + '\n';
  Gzip tar(::gzdopen(::dup(output), "wb"), ::gzclose);
  if (tar && start_member(tar, "snapshot.json", snapshot.size()) && write_data(tar, snapshot) &&
      end_member(tar, snapshot.size()) && (node.boots.empty() || write_log(tar, log.file_.get())) &&
      write_data(tar, std::string(2 * kBlock, '\0')) && ::gzclose(tar.release()) == Z_OK)
    return {};
  return fail("{}", errno_text());
}

}  // namespace gpuward
