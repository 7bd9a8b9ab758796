#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sources/byte_source.h"

struct archive;

namespace gpuward {

// Walks a tar or zip archive, or an xz, bzip2 or zstd stream, which is like an archive with one unnamed member. As a
// ByteSource it gives the current member.
class ArchiveReader final : public ByteSource {
 public:
  static bool recognises(std::string_view start);

  explicit ArchiveReader(PeekSource& source);

  struct Member {
    std::string name;  // empty for a compressed stream
    bool is_file = false;
  };

  // Nothing after the last one.
  Result<std::optional<Member>> next();
  Result<std::size_t> read(std::span<char> buffer) override;

 private:
  [[nodiscard]] Error last_error() const;

  ByteSource& source_;
  std::vector<char> input_ = std::vector<char>(64 << 10);
  std::optional<Error> source_error_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool is_stream_ = false;
  bool opened_ = false;
};

}  // namespace gpuward
