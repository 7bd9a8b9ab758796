#include "sources/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "base/text.h"

namespace gpuward {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::size_t offset;
  std::string_view magic;
  int (*enable)(archive*);
  bool is_stream;
};

// Only the format that the magic names is enabled, so that libarchive neither guesses nor unwraps layers uncounted.
constexpr auto kFormats = std::to_array<Format>({
    {257, "ustar", archive_read_support_format_tar, false},
    {0, "PK\x03\x04", archive_read_support_format_zip_streamable, false},
    {0, "\xfd\x37zXZ\0"sv, archive_read_support_filter_xz, true},
    {0, "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd, true},
    {4, "1AY&SY", archive_read_support_filter_bzip2, true},
});

const Format* format_of(std::string_view start) {
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& format) {
    return start.size() > format.offset && start.substr(format.offset).starts_with(format.magic);
  });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace

bool ArchiveReader::recognises(std::string_view start) {
  return format_of(start) != nullptr;
}

ArchiveReader::ArchiveReader(PeekSource& source) : source_(source), archive_(archive_read_new(), archive_read_free) {
  const Format* format = format_of(source.start());
  // Anything short of OK means that libarchive would run an outside program for this format.
  if (format == nullptr || !archive_ || format->enable(archive_.get()) != ARCHIVE_OK) {
    source_error_ = Error{"this build of libarchive cannot read it"};
    return;
  }
  is_stream_ = format->is_stream;
  if (is_stream_) archive_read_support_format_raw(archive_.get());
  const auto supply = [](archive* /*unused*/, void* context, const void** bytes) -> la_ssize_t {
    auto& self = *static_cast<ArchiveReader*>(context);
    const auto count = self.source_.read(self.input_);
    if (!count) self.source_error_ = count.error();
    *bytes = self.input_.data();
    return count ? static_cast<la_ssize_t>(*count) : ARCHIVE_FATAL;
  };
  opened_ = archive_read_open(archive_.get(), this, nullptr, supply, nullptr) == ARCHIVE_OK;
}

Result<std::optional<ArchiveReader::Member>> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int status = opened_ ? archive_read_next_header(archive_.get(), &entry) : ARCHIVE_FATAL;
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return fail(last_error());
  if (is_stream_) return Member{.is_file = true};
  const char* name = archive_entry_pathname(entry);
  return Member{name != nullptr ? name : "(unnamed)",
                archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr};
}

Result<std::size_t> ArchiveReader::read(std::span<char> buffer) {
  const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
  if (count < 0) return fail(last_error());
  return count;
}

Error ArchiveReader::last_error() const {
  if (source_error_) return *source_error_;
  const char* why = archive_error_string(archive_.get());
  return {fmt::format("the archive is cut off or damaged{}{}", why != nullptr ? ": " : "", why != nullptr ? why : "")};
}

}  // namespace gpuward
