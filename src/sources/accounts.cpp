#include "sources/accounts.h"

#include <grp.h>
#include <pwd.h>

namespace gpuward::lab {

std::optional<Caller> caller_with_uid(std::int64_t uid) {
  const passwd* account = ::getpwuid(static_cast<uid_t>(uid));
  if (account == nullptr) return std::nullopt;
  Caller caller{uid, account->pw_name};
  const gid_t primary = account->pw_gid;
  std::vector<gid_t> gids(64);
  for (int count = static_cast<int>(gids.size());; gids.resize(static_cast<std::size_t>(count))) {
    if (::getgrouplist(caller.name.c_str(), primary, gids.data(), &count) < 0 && count > std::ssize(gids)) continue;
    gids.resize(static_cast<std::size_t>(count));
    break;
  }
  for (const gid_t gid : gids) {
    if (const group* found = ::getgrgid(gid)) caller.unix_groups.emplace_back(found->gr_name);
  }
  return caller;
}

std::optional<Member> member_named(const std::string& name) {
  if (name.starts_with('%')) {
    const group* found = ::getgrnam(name.substr(1).c_str());
    return found != nullptr ? std::optional(Member{std::string("%") + found->gr_name}) : std::nullopt;
  }
  const passwd* account = ::getpwnam(name.c_str());
  return account != nullptr ? std::optional(Member{account->pw_name, account->pw_uid}) : std::nullopt;
}

}  // namespace gpuward::lab
