#pragma once

#include <fcntl.h>

#include <string>

#include "base/files.h"

namespace gpuward {

// A name for a Unix socket that fits the 107 bytes which the kernel allows, however deep its folder lies.
class SocketPath {
 public:
  explicit SocketPath(std::string path) : name_(std::move(path)) {
    constexpr std::size_t kLongest = 107;
    if (name_.size() <= kLongest) return;
    const std::size_t slash = name_.rfind('/');
    folder_ = Fd(::open(name_.substr(0, slash).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    name_ = fmt::format("/proc/self/fd/{}{}", folder_.get(), name_.substr(slash));
  }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Fd folder_;
  std::string name_;
};

}  // namespace gpuward
