#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gpuward {

// A stream of bytes. Decoders are stacked on one another, so that nothing is ever unpacked to disk or held whole.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource(ByteSource&&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ByteSource& operator=(ByteSource&&) = delete;
  virtual ~ByteSource() = default;

  // At least one byte, or 0 at the end. Everything that precedes an error is delivered before the error is.
  virtual Result<std::size_t> read(std::span<char> buffer) = 0;
};

class FdSource final : public ByteSource {
 public:
  explicit FdSource(int fd) : fd_(fd) {}
  Result<std::size_t> read(std::span<char> buffer) override;

 private:
  int fd_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}
  Result<std::size_t> read(std::span<char> buffer) override;

 private:
  std::string_view rest_;
};

// Lets the start of a stream be looked at before deciding how to read it.
class PeekSource final : public ByteSource {
 public:
  explicit PeekSource(ByteSource& source);
  [[nodiscard]] std::string_view start() const { return start_; }
  Result<std::size_t> read(std::span<char> buffer) override;

 private:
  ByteSource& source_;
  std::string start_;
  std::size_t delivered_ = 0;
  Result<std::size_t> last_read_ = 1;
};

// Charges what a decoder produces to an allowance that all the layers of one input share.
class MeteredSource final : public ByteSource {
 public:
  static constexpr std::uint64_t kMostExpandedGib = 4;

  MeteredSource(ByteSource& source, std::uint64_t& spent) : source_(source), spent_(spent) {}
  Result<std::size_t> read(std::span<char> buffer) override;

  static bool is_exhausted(std::uint64_t spent) { return spent > kMostExpandedGib << 30; }

 private:
  ByteSource& source_;
  std::uint64_t& spent_;
};

}  // namespace gpuward
