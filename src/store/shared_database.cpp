#include "store/shared_database.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"

namespace gpuward {
namespace {

// SQLite's own locks keep the file whole. This one lets many prologs queue for it, and spares readers a journal that
// they may have no right to. Anyone can hold it, so nobody waits long.
Fd queue_for(const std::string& path, int kind) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | (kind == LOCK_EX ? O_CREAT : 0), 0644));
  if (file) lock_file(file, kind, deadline_in(Seconds(kind == LOCK_EX ? 5 : 0.25)));
  return file;
}

}  // namespace

Result<void> SharedDatabase::read(const Work& query) const {
  if (!path_exists(path_)) return {};
  const Fd turn = queue_for(path_, LOCK_SH);
  Database database(path_, Database::Access::read);
  const std::int64_t version = database.version();
  if (version > std::ssize(migrations_))
    return fail("{}: it has schema version {}, and this gpuward reads {}", path_, version, migrations_.size());
  if (version > 0) query(database);
  if (database.error()) return fail("{}: {}", path_, database.error()->message);
  return {};
}

Result<void> SharedDatabase::write(const Work& change) const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) return fail("{}: {}; --state-dir names another folder", folder_, error.message());
  const Fd turn = queue_for(path_, LOCK_EX);
  if (!turn) return fail("{}: {}", path_, errno_text());
  Database database(path_, Database::Access::write);
  database.migrate(migrations_);
  database.run("BEGIN IMMEDIATE");
  change(database);
  database.run("COMMIT");
  if (!database.error()) return {};

  if (const Text kept = database.is_damaged() ? set_aside(path_) : std::nullopt)
    return fail("{}: {}; it is kept as {}, and a new one is begun", path_, database.error()->message, *kept);
  return fail("{}: {}", path_, database.error()->message);
}

SharedDatabase::Stamp SharedDatabase::stamp() const {
  // Timestamps can be coarser than two writes are apart, so this reads SQLite's count of changes too.
  constexpr off_t kChangeCounterAt = 24;
  const auto file = open_to_read(path_);
  struct stat status {};
  std::uint32_t changes = 0;
  if (!file || ::fstat(file->get(), &status) != 0 ||
      ::pread(file->get(), &changes, sizeof changes, kChangeCounterAt) < 0)
    return {};
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, changes};
}

}  // namespace gpuward
