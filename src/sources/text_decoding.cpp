#include "sources/text_decoding.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "sources/gzip_source.h"

namespace gpuward {
namespace {

constexpr std::size_t kBlockBytes = 128 << 10;  // small enough to stay in cache between passes
constexpr char kEscape = '\x1b';
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

std::optional<std::endian> utf16_order(std::string_view start) {
  if (start.starts_with("\xff\xfe")) return std::endian::little;
  if (start.starts_with("\xfe\xff")) return std::endian::big;
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < start.size(); ++i) zeros.at(i % 2) += start[i] == '\0' ? 1 : 0;
  const std::size_t most = start.size() * 2 / 5;
  if (zeros[1] > most && zeros[0] < most / 8 + 1) return std::endian::little;
  if (zeros[0] > most && zeros[1] < most / 8 + 1) return std::endian::big;
  return std::nullopt;
}

class Utf16Source final : public ByteSource {
 public:
  Utf16Source(ByteSource& source, std::endian order) : source_(source), high_byte_(order == std::endian::big ? 0 : 1) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    while (delivered_ == decoded_.size()) {
      auto count = source_.read(std::span(input_).subspan(carried_));
      if (!count || *count == 0) return count;
      decode(carried_ + *count);
    }
    const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), delivered_);
    delivered_ += count;
    return count;
  }

 private:
  void decode(std::size_t length) {
    decoded_.clear();
    delivered_ = 0;
    for (std::size_t at = 0; at + 1 < length; at += 2) {
      const auto byte = [&](std::size_t offset) {
        return static_cast<char32_t>(static_cast<unsigned char>(input_[at + offset]));
      };
      const char32_t unit = byte(high_byte_) << 8 | byte(1 - high_byte_);
      if (unit >= 0xd800 && unit < 0xdc00) {
        lead_surrogate_ = unit;
      } else {
        append_utf8(unit >= 0xdc00 && unit < 0xe000 ? 0x10000 + ((lead_surrogate_ & 0x3ff) << 10 | (unit & 0x3ff))
                                                    : unit);
      }
    }
    carried_ = length % 2;
    if (carried_ != 0) input_[0] = input_[length - 1];
  }

  void append_utf8(char32_t point) {
    const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    constexpr std::array<char32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
    decoded_ += static_cast<char>(kLeads.at(trailing) | point >> (6 * trailing));
    for (int i = trailing - 1; i >= 0; --i) decoded_ += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
  }

  ByteSource& source_;
  std::size_t high_byte_;
  std::vector<char> input_ = std::vector<char>(kBlockBytes / 2);
  std::size_t carried_ = 0;
  std::string decoded_;
  std::size_t delivered_ = 0;
  char32_t lead_surrogate_ = 0;
};

// NULs alone prove nothing: a log has runs of them where the machine crashed.
bool looks_binary(std::string_view start) {
  const auto is_odd_control = [](char c) { return (c > 0 && c < '\a') || (c > '\x0f' && c < ' ' && c != kEscape); };
  return std::ranges::count_if(start, is_odd_control) > std::max<std::ptrdiff_t>(std::ssize(start) / 50, 1);
}

// The length of the escape sequence at the front of `text`. None runs past the end of its line.
std::size_t escape_length(std::string_view text) {
  const auto run_until = [text](std::size_t at, auto is_last) {
    while (at < text.size() && text[at] != '\n' && !is_last(text[at])) ++at;
    return at < text.size() && text[at] != '\n' ? at + 1 : at;
  };
  const char kind = text.size() > 1 ? text[1] : '\n';
  if (kind == '[') return run_until(2, [](char c) { return c < ' ' || c >= '@'; });
  if (kind == ']') return run_until(2, [](char c) { return c == '\a' || c == '\\'; });
  return run_until(1, [](char c) { return c < ' ' || c >= '0'; });
}

bool needs_cleaning(std::string_view lines) {
  return std::ranges::any_of(std::array{'\r', kEscape, '\0', kByteOrderMark[0], kNoBreakSpace[0]},
                             [&](char c) { return lines.find(c) != std::string_view::npos; });
}

std::string_view clean_in_place(std::span<char> lines) {
  std::string_view rest(lines.data(), lines.size());
  char* out = lines.data();
  while (!rest.empty()) {
    const char c = rest.front();
    if (c >= ' ' && c < '\x7f') {
      *out++ = c;
      rest.remove_prefix(1);
    } else if (c == kEscape) {
      rest.remove_prefix(escape_length(rest));
    } else if (take(rest, kNoBreakSpace)) {
      *out++ = ' ';
    } else if (!take(rest, kByteOrderMark)) {
      rest.remove_prefix(1);
      const bool ends_line_alone = c == '\r' && !rest.starts_with('\n') && !rest.starts_with('\r');
      if (ends_line_alone || (c != '\r' && c != '\0')) *out++ = ends_line_alone ? '\n' : c;
    }
  }
  return {lines.data(), out};
}

// The length of the whole lines at the front of `text`. A carriage return at the very end may be half of a CRLF.
std::size_t whole_lines(std::string_view text) {
  const std::size_t newline = text.rfind('\n');
  return (newline != std::string_view::npos ? newline : text.substr(0, text.size() - 1).rfind('\r')) + 1;
}

Result<void> read_utf8(PeekSource& source, const std::function<bool(std::string_view)>& on_lines,
                       std::size_t longest_line_mib) {
  if (looks_binary(source.start())) return fail("it is a binary file, not text or a supported archive");
  std::vector<char> buffer(kBlockBytes);
  const auto deliver = [&](std::size_t length) {
    const std::string_view lines(buffer.data(), length);
    return on_lines(needs_cleaning(lines) ? clean_in_place({buffer.data(), length}) : lines);
  };

  std::size_t held = 0;
  while (true) {
    const auto count = source.read(std::span(buffer).subspan(held));
    if (!count || *count == 0) {
      deliver(held);
      return count.map([](std::size_t /*zero*/) {});
    }
    const std::size_t looked_at = held;
    held += *count;
    const std::size_t fresh = whole_lines({buffer.data() + looked_at, *count});
    if (fresh > 0) {
      const std::size_t whole = looked_at + fresh;
      if (!deliver(whole)) return {};
      held -= whole;
      std::memmove(buffer.data(), buffer.data() + whole, held);
    } else if (held == buffer.size()) {
      if (held >= longest_line_mib << 20) return fail("it has a line longer than {} MiB", longest_line_mib);
      buffer.resize(held * 2);
    }
  }
}

class CleanSource final : public ByteSource {
 public:
  explicit CleanSource(PeekSource& source) : text_(&source) {
    if (const auto order = utf16_order(source.start())) text_ = &peeked_.emplace(converted_.emplace(source, *order));
    if (looks_binary(text_->start())) last_read_ = fail("it is a binary file, not text or a supported archive");
  }

  Result<std::size_t> read(std::span<char> buffer) override {
    while (ready_.empty()) {
      if (last_read_.value_or(0) == 0) return last_read_;
      clean_next_block();
    }
    const std::size_t count = ready_.copy(buffer.data(), buffer.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  void clean_next_block() {
    held_ -= cleaned_;
    std::memmove(block_.data(), block_.data() + cleaned_, held_);
    while (held_ < block_.size() && last_read_.value_or(0) > 0) {
      last_read_ = text_->read(std::span(block_).subspan(held_));
      held_ += last_read_.value_or(0);
    }
    const std::string_view text(block_.data(), held_);
    // A long line is cut after a comma, which is in no colour code and no longer character.
    cleaned_ = held_ < block_.size() ? held_ : whole_lines(text);
    if (cleaned_ == 0) cleaned_ = text.rfind(',') + 1;
    if (cleaned_ == 0) cleaned_ = held_;
    ready_ = text.substr(0, cleaned_);
    if (needs_cleaning(ready_)) ready_ = clean_in_place({block_.data(), cleaned_});
  }

  std::optional<Utf16Source> converted_;
  std::optional<PeekSource> peeked_;
  PeekSource* text_;
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
  std::size_t held_ = 0;
  std::size_t cleaned_ = 0;
  std::string_view ready_;
  Result<std::size_t> last_read_ = 1;
};

}  // namespace

std::unique_ptr<ByteSource> clean_text(PeekSource& source) {
  return std::make_unique<CleanSource>(source);
}

Result<void> read_text(PeekSource& source, const std::function<bool(std::string_view)>& on_lines,
                       std::size_t longest_line_mib) {
  const auto order = utf16_order(source.start());
  if (!order) return read_utf8(source, on_lines, longest_line_mib);
  Utf16Source converted(source, *order);
  PeekSource text(converted);
  return read_utf8(text, on_lines, longest_line_mib);
}

Result<std::string> read_text_file(const std::string& path) {
  constexpr std::size_t kLargest = 1 << 20;
  const auto bytes = read_file(path, kLargest);
  if (!bytes) return fail("{}: {}", path, bytes.error().message);
  MemorySource source(*bytes);
  const auto expanded = is_gzip(*bytes) ? gunzip(source) : nullptr;
  PeekSource peeked(expanded ? *expanded : source);
  std::string text;
  const auto decoded =
      read_text(peeked, [&](std::string_view lines) { return text.append(lines).size() <= 2 * kLargest; });
  if (text.size() > 2 * kLargest) return fail("{}: it unpacks to more than 2 MiB", path);
  if (!decoded) return fail("{}: {}", path, decoded.error().message);
  return text;
}

}  // namespace gpuward
