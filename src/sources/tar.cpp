#include "sources/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>

#include "base/text.h"

namespace gpuward {
namespace {

using Type = TarEntry::Type;

constexpr unsigned kPermissionBits = 0777;

tl::unexpected<Error> failure(archive* stream, const std::optional<Error>& of_callback) {
  if (of_callback) return fail(*of_callback);
  const char* why = archive_error_string(stream);
  return fail("the archive is damaged or cut off: {}", why != nullptr ? why : "it ends early");
}

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

Type type_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return Type::hard_link;
  const auto type = archive_entry_filetype(entry);
  return type == AE_IFREG   ? Type::file
         : type == AE_IFDIR ? Type::folder
         : type == AE_IFLNK ? Type::symlink
                            : Type::other;
}

}  // namespace

struct TarReader::State {
  static la_ssize_t fetch(archive* /*stream*/, void* own, const void** bytes) {
    State& state = *static_cast<State*>(own);
    const auto piece = state.source();
    if (!piece) state.error = piece.error();
    *bytes = piece ? piece->data() : nullptr;
    return piece ? std::ssize(*piece) : -1;
  }

  Source source;
  std::optional<Error> error;
  std::unique_ptr<archive, int (*)(archive*)> stream{archive_read_new(), archive_read_free};
  bool is_open = false;
  std::int64_t size = 0;
};

TarReader::TarReader(Source source) : state_(std::make_shared<State>()) {
  state_->source = std::move(source);
  archive_read_support_format_tar(state_->stream.get());
  archive_read_support_filter_gzip(state_->stream.get());
}

Result<std::optional<TarEntry>> TarReader::next() {
  archive* const stream = state_->stream.get();
  if (!std::exchange(state_->is_open, true) &&
      archive_read_open(stream, state_.get(), nullptr, State::fetch, nullptr) < ARCHIVE_WARN)
    return failure(stream, state_->error);
  archive_entry* entry = nullptr;
  // A warning says that a name is not ASCII. Its bytes are then given as they are.
  const int status = archive_read_next_header(stream, &entry);
  if (status == ARCHIVE_EOF && !state_->error) return std::nullopt;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return failure(stream, state_->error);
  const Type type = type_of(entry);
  state_->size = type == Type::file ? std::max<std::int64_t>(archive_entry_size(entry), 0) : 0;
  return TarEntry{
      .path = text_or_empty(archive_entry_pathname(entry)),
      .type = type,
      .link = text_or_empty(type == Type::hard_link ? archive_entry_hardlink(entry) : archive_entry_symlink(entry)),
      .size = state_->size,
      .permissions = archive_entry_perm(entry) & kPermissionBits,
      .modified_at = archive_entry_mtime(entry)};
}

Result<void> TarReader::read_contents(const ByteSink& sink) {
  static constexpr std::array<char, 65536> kZeros{};
  for (std::int64_t at = 0; at < state_->size;) {
    const void* bytes = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(state_->stream.get(), &bytes, &count, &offset);
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF) return failure(state_->stream.get(), state_->error);
    if (status == ARCHIVE_EOF) offset = state_->size;
    if (offset < at || offset > state_->size - static_cast<std::int64_t>(count))
      return fail("the archive is damaged: a file's parts overlap");
    while (at < offset) {
      const std::int64_t hole = std::min<std::int64_t>(offset - at, kZeros.size());
      if (auto passed = sink({kZeros.data(), static_cast<std::size_t>(hole)}); !passed) return passed;
      at += hole;
    }
    if (auto passed = count > 0 ? sink({static_cast<const char*>(bytes), count}) : Result<void>(); !passed)
      return passed;
    at += static_cast<std::int64_t>(count);
  }
  return {};
}

struct TarWriter::State {
  // Small pieces are gathered, and large ones pass without a copy.
  static la_ssize_t take(archive* /*stream*/, void* own, const void* bytes, std::size_t count) {
    constexpr std::size_t kLarge = 32 << 10;
    State& state = *static_cast<State*>(own);
    if (state.is_over) return -1;
    const std::string_view piece(static_cast<const char*>(bytes), count);
    if (count < kLarge) state.gathered += piece;
    Result<void> passed = count >= kLarge || state.gathered.size() >= 4 * kLarge ? state.flush() : Result<void>();
    if (passed && count >= kLarge) passed = state.sink(piece);
    if (!passed) state.error = passed.error();
    state.is_over = !passed;
    return passed ? static_cast<la_ssize_t>(count) : -1;
  }

  Result<void> flush() {
    const Result<void> passed = gathered.empty() ? Result<void>() : sink(gathered);
    gathered.clear();
    return passed;
  }

  ByteSink sink;
  std::string gathered;
  std::optional<Error> error;
  bool is_over = false;
  archive* stream = archive_write_new();
};

// One that is given up must not be padded out and ended, as libarchive would do: it would then pass for whole.
TarWriter::TarWriter(ByteSink sink)
    : state_(new State{std::move(sink)}, [](State* state) {
        state->is_over = true;
        archive_write_free(state->stream);
        delete state;
      }) {
  archive_write_set_format_gnutar(state_->stream);  // which takes names as bytes, in any locale
  archive_write_set_bytes_per_block(state_->stream, 0);
  archive_write_open(state_->stream, state_.get(), nullptr, State::take, nullptr);
}

Result<void> TarWriter::begin(const TarEntry& entry) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(header.get(), entry.path.c_str());
  archive_entry_set_filetype(header.get(), entry.type == Type::folder    ? AE_IFDIR
                                           : entry.type == Type::symlink ? AE_IFLNK
                                                                         : AE_IFREG);
  if (entry.type == Type::symlink) archive_entry_set_symlink(header.get(), entry.link.c_str());
  if (entry.type == Type::hard_link) archive_entry_set_hardlink(header.get(), entry.link.c_str());
  archive_entry_set_size(header.get(), entry.type == Type::file ? entry.size : 0);
  archive_entry_set_perm(header.get(), entry.permissions & kPermissionBits);
  archive_entry_set_mtime(header.get(), std::max<std::int64_t>(entry.modified_at, 0), 0);
  archive_entry_set_uid(header.get(), entry.uid);
  archive_entry_set_gid(header.get(), entry.gid);
  if (archive_write_header(state_->stream, header.get()) < ARCHIVE_WARN) return failure(state_->stream, state_->error);
  return {};
}

Result<void> TarWriter::write(std::string_view contents) {
  if (archive_write_data(state_->stream, contents.data(), contents.size()) < 0)
    return failure(state_->stream, state_->error);
  return {};
}

Result<void> TarWriter::finish() {
  if (archive_write_close(state_->stream) != ARCHIVE_OK) return failure(state_->stream, state_->error);
  return state_->flush();
}

Result<std::vector<std::string>> parts_of(std::string_view path) {
  constexpr std::size_t kDeepest = 256;
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return fail("the archive names '{}', which is outside where it is to go", path);
    if (!part.empty() && part != ".") parts.emplace_back(part);
    if (parts.size() > kDeepest) return fail("the archive has folders more than {} deep", kDeepest);
  }
  return parts;
}

}  // namespace gpuward
