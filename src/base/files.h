#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gpuward {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// errno in words. Errors from this file hold only that cause: the caller knows what to call the file.
std::string errno_text();

Result<Fd> open_to_read(const std::string& path, int extra_flags = 0);
Result<std::size_t> read_some(int fd, std::span<char> buffer);  // 0 at the end
Result<void> write_all(int fd, std::string_view bytes);

// Fails on a file longer than `limit` bytes.
Result<std::string> read_file(const std::string& path, std::size_t limit);

// Writes a file that only its owner can read, and puts it in place whole or not at all. A pipe or a device at `path` is
// written to as it is.
Result<void> replace_file(const std::string& path, const std::function<Result<void>(int fd)>& write);

// flock(2), which is held until the file is closed. False if it was not to be had by the deadline.
bool lock_file(const Fd& file, int kind, Deadline deadline);

// A sysfs or procfs file, trimmed; nothing when it is absent or unreadable.
std::optional<std::string> read_attribute(const std::string& path);

// The last component of a symbolic link's target.
std::optional<std::string> link_name(const std::string& path);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);

// Names in a directory, sorted.
Result<std::vector<std::string>> list_directory(const std::string& path);

}  // namespace gpuward
