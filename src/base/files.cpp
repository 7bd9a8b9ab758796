#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>
#include <thread>

#include "base/text.h"

namespace gpuward {

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

Result<Fd> open_to_read(const std::string& path, int extra_flags) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | extra_flags));
  if (!fd) return fail("{}", errno_text());
  return fd;
}

Result<std::size_t> read_some(int fd, std::span<char> buffer) {
  for (;;) {
    const ssize_t count = ::read(fd, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) return fail("{}", errno_text());
  }
}

Result<void> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return fail("{}", errno_text());
    }
  }
  return {};
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const auto fd = open_to_read(path);
  if (!fd) return fail(fd.error());
  std::string content;
  std::array<char, 4096> buffer{};
  for (;;) {
    const auto count = read_some(fd->get(), buffer);
    if (!count) return fail(count.error());
    if (*count == 0) return content;
    content.append(buffer.data(), *count);
    if (content.size() > limit) return fail("larger than the limit of {} KiB", limit / 1024);
  }
}

Result<void> replace_file(const std::string& path, const std::function<Result<void>(int fd)>& write) {
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    const Fd special(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return special ? write(special.get()) : fail("{}", errno_text());
  }
  std::string temporary = path + ".XXXXXX";
  const Fd file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return fail("{}", errno_text());
  Result<void> written = write(file.get());
  if (written && (::fsync(file.get()) != 0 || ::rename(temporary.c_str(), path.c_str()) != 0))
    written = fail("{}", errno_text());
  if (!written) ::unlink(temporary.c_str());
  return written;
}

bool lock_file(const Fd& file, int kind, Deadline deadline) {
  while (::flock(file.get(), kind | LOCK_NB) != 0) {
    if (time_left(deadline) == Seconds(0)) return false;
    std::this_thread::sleep_for(Seconds(0.002));
  }
  return true;
}

std::optional<std::string> read_attribute(const std::string& path) {
  constexpr std::size_t kLimit = std::size_t{64} * 1024;
  const auto content = read_file(path, kLimit);
  if (!content) return std::nullopt;
  return std::string(trim(*content));
}

std::optional<std::string> link_name(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  const ssize_t length = ::readlink(path.c_str(), buffer.data(), buffer.size());
  if (length <= 0) return std::nullopt;
  return std::string(split({buffer.data(), static_cast<std::size_t>(length)}, '/').back());
}

bool path_exists(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

bool is_directory(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  if (!directory) return fail("{}", errno_text());
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace gpuward
