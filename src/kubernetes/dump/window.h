#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sources/byte_source.h"

namespace gpuward::k8s {

// The part of a stream that has been read and not yet used. NULs follow it, so a scanner needs no other check for the
// end, and may load a word at a time.
class Window {
 public:
  explicit Window(ByteSource& source) : source_(source) {}

  [[nodiscard]] std::string_view text() const { return {buffer_.data() + start_, end_ - start_}; }
  [[nodiscard]] std::size_t line() const { return line_; }  // on which the text begins

  void consume(std::size_t bytes, std::size_t lines) {
    start_ += bytes;
    line_ += lines;
  }

  // Reads on, which moves the text. False at the end, and after a problem.
  bool extend();

  // The line that begins at `offset`, with its line feed. Empty at the end.
  std::string_view line_at(std::size_t offset) {
    const std::size_t end = text().find('\n', offset);
    return end != std::string_view::npos ? text().substr(offset, end + 1 - offset) : read_line_at(offset);
  }
  void skip_line() { consume(line_at(0).size(), 1); }

  // Why the text ended early, which is the cause of whatever else seems wrong with it.
  [[nodiscard]] const std::optional<Error>& problem() const { return problem_; }

 private:
  static constexpr std::size_t kPadding = 16;

  std::string_view read_line_at(std::size_t offset);

  ByteSource& source_;
  std::vector<char> buffer_ = std::vector<char>(kPadding);
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t line_ = 1;
  Result<std::size_t> last_read_ = 1;
  std::optional<Error> problem_;
};

}  // namespace gpuward::k8s
