#include "lab/client/unpack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "base/files.h"
#include "base/text.h"

namespace gpuward::lab {
namespace {

using Parts = std::vector<std::string>;
using Type = TarEntry::Type;

class Unpacker {
 public:
  Unpacker(TarReader& in, Fd base, std::string folder, std::string name)
      : in_(in), base_(std::move(base)), folder_(std::move(folder)), name_(std::move(name)) {}

  Result<void> add(const TarEntry& entry) {
    const auto parts = place_of(entry.path);
    if (!parts) return fail(parts.error());
    if (parts->empty())
      return entry.type == Type::folder ? Result<void>() : fail("the archive is not that of a folder");
    const auto made =
        open_parent(*parts).and_then([&](const Fd& parent) { return make(entry, parent.get(), parts->back()); });
    if (!made) return fail("{}/{}: {}", folder_, join(*parts, "/"), made.error().message);
    return {};
  }

  std::vector<std::string> left_out;

 private:
  Result<Parts> place_of(std::string_view path) {
    auto parts = parts_of(path);
    if (!parts) return parts;
    if (!top_) top_ = *parts;
    if (std::ranges::mismatch(*top_, *parts).in1 != top_->end())
      return fail("the archive names '{}', which is outside what was asked for", path);
    parts->erase(parts->begin(), parts->begin() + std::ssize(*top_));
    if (!name_.empty()) parts->insert(parts->begin(), name_);
    return parts;
  }

  [[nodiscard]] Result<Fd> open_parent(const Parts& parts) const {
    Fd at(::fcntl(base_.get(), F_DUPFD_CLOEXEC, 0));
    for (const std::string& part : std::span(parts).first(parts.size() - 1)) {
      Fd next(::openat(at.get(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      if (!next)
        return fail("{}",
                    errno == ENOTDIR ? fmt::format("'{}' is no folder, and no link is followed", part) : errno_text());
      at = std::move(next);
    }
    return at;
  }

  static Result<void> make_folder(const TarEntry& entry, int parent, const std::string& name) {
    if (::mkdirat(parent, name.c_str(), entry.permissions | S_IRWXU) == 0) return {};
    struct stat there {};
    if (errno != EEXIST || ::fstatat(parent, name.c_str(), &there, AT_SYMLINK_NOFOLLOW) != 0)
      return fail("{}", errno_text());
    return S_ISDIR(there.st_mode) ? Result<void>() : fail("a folder cannot replace the file or link that is there");
  }

  // Where the file system can, it has no name until it is whole, so that an interruption leaves nothing behind.
  Result<void> make_file(const TarEntry& entry, int parent) {
    Fd file(::openat(parent, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, entry.permissions));
    const std::string nameless = file ? fmt::format("/proc/self/fd/{}", file.get()) : "";
    if (!file)
      file = Fd(::openat(parent, scratch_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry.permissions));
    if (!file) return fail("{}", errno_text());
    if (auto written = in_.read_contents([&](std::string_view bytes) { return write_all(file.get(), bytes); });
        !written)
      return written;
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {entry.modified_at, 0}}};
    ::futimens(file.get(), times.data());
    if (nameless.empty() || ::linkat(AT_FDCWD, nameless.c_str(), parent, scratch_.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return {};
    return fail("{}", errno_text());
  }

  Result<void> make_link(const TarEntry& entry, int parent) {
    const auto succeeded = [](int status) { return status == 0 ? Result<void>() : fail("{}", errno_text()); };
    if (entry.type == Type::symlink) return succeeded(::symlinkat(entry.link.c_str(), parent, scratch_.c_str()));
    const auto first = place_of(entry.link);
    if (!first || first->empty())
      return fail("it is a hard link to '{}', which is outside what was asked for", entry.link);
    return open_parent(*first).and_then([&](const Fd& its_parent) {
      return succeeded(::linkat(its_parent.get(), first->back().c_str(), parent, scratch_.c_str(), 0));
    });
  }

  Result<void> make(const TarEntry& entry, int parent, const std::string& name) {
    if (entry.type == Type::folder) return make_folder(entry, parent, name);
    if (entry.type == Type::other) {
      left_out.push_back(entry.path);
      return {};
    }
    auto made = entry.type == Type::file ? make_file(entry, parent) : make_link(entry, parent);
    if (made && ::renameat(parent, scratch_.c_str(), parent, name.c_str()) != 0) made = fail("{}", errno_text());
    // Renaming one name of a file to another of the same file leaves both.
    if (!made || entry.type == Type::hard_link) ::unlinkat(parent, scratch_.c_str(), 0);
    return made;
  }

  TarReader& in_;
  Fd base_;
  std::string folder_;
  std::string name_;
  std::optional<Parts> top_;
  std::string scratch_ = fmt::format(".gpuward-cp-{}-{}", ::getpid(), unix_time_now());
};

}  // namespace

Result<std::vector<std::string>> unpack(TarReader& in, const std::string& folder, const std::string& name) {
  auto base = open_to_read(folder, O_PATH | O_DIRECTORY);
  if (!base) return fail("{}: {}", folder, base.error().message);
  Unpacker unpacker(in, std::move(*base), folder, name);
  while (true) {
    const auto entry = in.next();
    if (!entry) return fail(entry.error());
    if (!*entry) return std::move(unpacker.left_out);
    if (const auto added = unpacker.add(**entry); !added) return fail(added.error());
  }
}

}  // namespace gpuward::lab
