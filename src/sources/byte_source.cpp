#include "sources/byte_source.h"

#include "base/files.h"

namespace gpuward {

Result<std::size_t> FdSource::read(std::span<char> buffer) {
  return read_some(fd_, buffer);
}

Result<std::size_t> MemorySource::read(std::span<char> buffer) {
  const std::size_t count = rest_.copy(buffer.data(), buffer.size());
  rest_.remove_prefix(count);
  return count;
}

PeekSource::PeekSource(ByteSource& source) : source_(source) {
  constexpr std::size_t kEnough = 4096;
  start_.resize(kEnough);
  std::size_t filled = 0;
  while (filled < kEnough && last_read_.value_or(0) > 0) {
    last_read_ = source_.read(std::span(start_).subspan(filled));
    filled += last_read_.value_or(0);
  }
  start_.resize(filled);
}

Result<std::size_t> PeekSource::read(std::span<char> buffer) {
  if (delivered_ == start_.size()) return last_read_.value_or(0) > 0 ? source_.read(buffer) : last_read_;
  const std::size_t count = start_.copy(buffer.data(), buffer.size(), delivered_);
  delivered_ += count;
  return count;
}

Result<std::size_t> MeteredSource::read(std::span<char> buffer) {
  if (is_exhausted(spent_)) return fail("it expands to more than {} GiB", kMostExpandedGib);
  auto count = source_.read(buffer);
  spent_ += count.value_or(0);
  return count;
}

}  // namespace gpuward
