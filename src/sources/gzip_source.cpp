#include "sources/gzip_source.h"

#include <zlib.h>

#include <vector>

namespace gpuward {
namespace {

class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(ByteSource& source) : source_(source) {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) state_ = fail("out of memory");
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource(GzipSource&&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  GzipSource& operator=(GzipSource&&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  Result<std::size_t> read(std::span<char> buffer) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    while (state_.value_or(false) && stream_.avail_out == buffer.size()) state_ = step();
    const std::size_t produced = buffer.size() - stream_.avail_out;
    if (produced == 0 && !state_) return fail(state_.error());
    return produced;
  }

 private:
  // False at the end of the stream.
  Result<bool> step() {
    if (stream_.avail_in == 0) {
      const auto count = source_.read(input_);
      if (!count) return fail(count.error());
      if (*count == 0) return between_members_ ? Result<bool>(false) : fail("the gzip data is cut off");
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = static_cast<uInt>(*count);
    }
    if (between_members_ && *stream_.next_in == 0) return false;  // padding, as tape tools leave it
    between_members_ = false;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      between_members_ = true;
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      return fail("the gzip data is damaged: {}", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    return true;
  }

  ByteSource& source_;
  std::vector<char> input_ = std::vector<char>(64 << 10);
  z_stream stream_{};
  Result<bool> state_ = true;
  bool between_members_ = false;
};

}  // namespace

bool is_gzip(std::string_view start) {
  return start.starts_with("\x1f\x8b");
}

std::unique_ptr<ByteSource> gunzip(ByteSource& source) {
  return std::make_unique<GzipSource>(source);
}

}  // namespace gpuward
