#include "sources/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>

#include <vector>

#include "base/files.h"
#include "base/time.h"
#include "codec/snapshot_codec.h"
#include "formats/file_reader.h"

namespace gpuward {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

bool start_member(const Archive& tar, const char* name, std::int64_t size) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name);
  archive_entry_set_size(entry.get(), size);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), 0600);
  archive_entry_set_mtime(entry.get(), unix_time_now(), 0);
  return archive_write_header(tar.get(), entry.get()) == ARCHIVE_OK;
}

bool write_data(const Archive& tar, std::string_view bytes) {
  return archive_write_data(tar.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
}

bool write_log(const Archive& tar, std::FILE* log) {
  if (!start_member(tar, "kernel.log", std::ftell(log))) return false;
  std::rewind(log);
  std::vector<char> buffer(64 << 10);
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), log)) {
    if (!write_data(tar, {buffer.data(), count})) return false;
  }
  return true;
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
  const Archive tar(archive_write_new(), archive_write_free);
  const bool written = archive_write_set_format_pax_restricted(tar.get()) == ARCHIVE_OK &&
                       archive_write_add_filter_gzip(tar.get()) == ARCHIVE_OK &&
                       archive_write_set_bytes_in_last_block(tar.get(), 1) == ARCHIVE_OK &&
                       archive_write_open_fd(tar.get(), output) == ARCHIVE_OK &&
                       start_member(tar, "snapshot.json", std::ssize(snapshot)) && write_data(tar, snapshot) &&
                       (node.boots.empty() || write_log(tar, log.file_.get())) &&
                       archive_write_close(tar.get()) == ARCHIVE_OK;
  if (written) return {};
  errno = archive_errno(tar.get());
  return fail("{}", errno_text());
}

}  // namespace gpuward
