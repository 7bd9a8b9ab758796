#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

struct archive;

// Tar streams, read and written in constant memory.

namespace gpuward {

struct TarEntry {
  enum class Type { file, folder, symlink, hard_link, other };

  std::string path;
  Type type = Type::file;
  std::string link;
  std::int64_t size = 0;
  unsigned permissions = 0;  // never setuid, setgid or sticky
  std::int64_t modified_at = 0;
  std::int64_t uid = 0;
  std::int64_t gid = 0;
};

using ByteSink = std::function<Result<void>(std::string_view)>;

class TarReader {
 public:
  // Gives the next piece, which is valid until it is called again, and an empty one at the end.
  using Source = std::function<Result<std::string_view>()>;

  explicit TarReader(Source source);

  Result<std::optional<TarEntry>> next();
  Result<void> read_contents(const ByteSink& sink);  // of the latest entry; holes come as zeros

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class TarWriter {
 public:
  explicit TarWriter(ByteSink sink);

  Result<void> begin(const TarEntry& entry);
  Result<void> write(std::string_view contents);
  Result<void> finish();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// The names in an entry's path, without "." or a slash in front. Fails on "..", and on more than 256.
Result<std::vector<std::string>> parts_of(std::string_view path);

}  // namespace gpuward
