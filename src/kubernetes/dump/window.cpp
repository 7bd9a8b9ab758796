#include "kubernetes/dump/window.h"

#include <algorithm>
#include <cstring>

#include "kubernetes/dump/tree.h"

namespace gpuward::k8s {

bool Window::extend() {
  constexpr std::size_t kUsualBytes = 256 << 10;
  const std::size_t kept = end_ - start_;
  if (kept >= kLargestObjectMib << 20) {
    last_read_ = fail("line {}: an object or a line is larger than {} MiB", line_, kLargestObjectMib);
  }
  if (last_read_.value_or(0) > 0) {
    std::memmove(buffer_.data(), buffer_.data() + start_, kept);
    start_ = 0;
    end_ = kept;
    const std::size_t wanted = std::clamp(kept * 2, kUsualBytes, kLargestObjectMib << 20);
    buffer_.resize(std::max(buffer_.size(), wanted + kPadding));
    while (end_ < wanted && last_read_.value_or(0) > 0) {
      last_read_ = source_.read(std::span(buffer_).subspan(end_, wanted - end_));
      end_ += last_read_.value_or(0);
    }
    std::memset(buffer_.data() + end_, 0, kPadding);
    if (end_ > kept) return true;
  }
  if (!last_read_) problem_ = last_read_.error();
  return false;
}

std::string_view Window::read_line_at(std::size_t offset) {
  while (extend()) {
    const std::size_t end = text().find('\n', offset);
    if (end != std::string_view::npos) return text().substr(offset, end + 1 - offset);
  }
  return text().substr(offset);
}

}  // namespace gpuward::k8s
