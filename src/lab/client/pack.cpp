#include "lab/client/pack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <map>

#include "base/files.h"

namespace gpuward::lab {
namespace {

using Status = struct stat;
using Type = TarEntry::Type;

class Packer {
 public:
  explicit Packer(TarWriter& out) : out_(out) {}

  // `shown` is the path for messages.
  Result<void> add(int parent, const std::string& name, const std::string& shown, const std::string& in_archive) {
    Status status{};
    if (::fstatat(parent, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return fail("{}: {}", shown, errno_text());
    TarEntry entry{.path = in_archive, .permissions = status.st_mode, .modified_at = status.st_mtime};
    if (S_ISLNK(status.st_mode)) {
      const ssize_t length = ::readlinkat(parent, name.c_str(), buffer_.data(), PATH_MAX);
      if (length < 0) return fail("{}: {}", shown, errno_text());
      entry.type = Type::symlink;
      entry.link.assign(buffer_.data(), static_cast<std::size_t>(length));
      return out_.begin(entry);
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
      left_out.push_back(shown);
      return {};
    }
    const Fd file(::openat(parent, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file) return fail("{}: {}", shown, errno_text());
    return S_ISDIR(status.st_mode) ? add_folder(file, shown, entry) : add_file(file, status, shown, entry);
  }

  std::vector<std::string> left_out;

 private:
  Result<void> add_folder(const Fd& folder, const std::string& shown, TarEntry& entry) {
    entry.type = Type::folder;
    const auto names = list_directory(fmt::format("/proc/self/fd/{}", folder.get()));
    if (!names) return fail("{}: {}", shown, names.error().message);
    auto added = parts_of(entry.path).and_then([&](const auto& /*not_too_deep*/) { return out_.begin(entry); });
    for (auto name = names->begin(); added && name != names->end(); ++name)
      added = add(folder.get(), *name, shown + '/' + *name, entry.path + '/' + *name);
    return added;
  }

  Result<void> add_file(const Fd& file, const Status& status, const std::string& shown, TarEntry& entry) {
    if (status.st_nlink > 1) {
      if (const auto [first, is_new] = linked_.emplace(std::pair(status.st_dev, status.st_ino), entry.path); !is_new)
        return out_.begin({entry.path, Type::hard_link, first->second, 0, entry.permissions, entry.modified_at});
    }
    entry.size = status.st_size;
    auto written = out_.begin(entry);
    for (auto left = static_cast<std::size_t>(entry.size); written && left > 0;) {
      const auto count = read_some(file.get(), {buffer_.data(), std::min(left, buffer_.size())});
      if (!count || *count == 0)
        return fail("{}: {}", shown, count ? "it shrank while it was being read" : count.error().message);
      left -= *count;
      written = out_.write({buffer_.data(), *count});
    }
    return written;
  }

  TarWriter& out_;
  std::vector<char> buffer_ = std::vector<char>(128 << 10);
  std::map<std::pair<dev_t, ino_t>, std::string> linked_;
};

}  // namespace

Result<std::vector<std::string>> pack(const std::string& path, const std::string& top, TarWriter& out) {
  Packer packer(out);
  return packer.add(AT_FDCWD, path, path, top).and_then([&] { return out.finish(); }).map([&] {
    return std::move(packer.left_out);
  });
}

}  // namespace gpuward::lab
