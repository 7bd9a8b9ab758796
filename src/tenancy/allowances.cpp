#include "tenancy/allowances.h"

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

constexpr auto kSystemFolders = std::to_array<std::string_view>(
    {"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/root", "/run", "/sbin", "/snap", "/sys",
     "/usr", "/var/lib", "/var/log", "/var/run", "/var/snap", "/var/spool"});

template <class T>
std::string listed(const std::vector<T>& rules, std::string_view if_none) {
  std::vector<std::string> texts;
  for (const T& rule : rules) texts.push_back(text_of(rule));
  return texts.empty() ? std::string(if_none) : some_of(texts);
}

// Ranges are kept in order, and apart.
bool remove_ports(std::vector<PortRange>& ranges, const PortRange& gone) {
  std::vector<PortRange> left;
  for (const PortRange& range : ranges) {
    if (range.first < gone.first) left.push_back({range.first, std::min(range.last, gone.first - 1)});
    if (range.last > gone.last) left.push_back({std::max(range.first, gone.last + 1), range.last});
  }
  return std::exchange(ranges, left) != left;
}

void add_ports(std::vector<PortRange>& ranges, PortRange added) {
  for (const PortRange& range : ranges) {
    if (range.first <= added.last + 1 && range.last + 1 >= added.first)
      added = {std::min(range.first, added.first), std::max(range.last, added.last)};
  }
  remove_ports(ranges, added);
  ranges.insert(std::ranges::upper_bound(ranges, added.first, {}, &PortRange::first), added);
}

}  // namespace

Ruling<void> check_folder_is_harmless(const std::string& path, std::span<const std::string> guarded) {
  std::vector<std::string_view> folders(kSystemFolders.begin(), kSystemFolders.end());
  folders.insert(folders.end(), guarded.begin(), guarded.end());
  for (const std::string_view folder : folders) {
    if (!is_within(path, folder) && !is_within(folder, path)) continue;
    return refuse(Rule::isolation,
                  "{} would give containers {}, and with it the host. Nobody can allow that; use a folder for data",
                  path,
                  is_within(path, folder) && path != folder ? fmt::format("part of {}", folder) : std::string(folder));
  }
  return {};
}

void allow(Allowance& allowance, const Allowance& more) {
  for (const FolderRule& folder : more.folders) {
    std::erase_if(allowance.folders, [&](const FolderRule& old) { return old.path == folder.path; });
    allowance.folders.push_back(folder);
  }
  for (const PortRange& range : more.ports) add_ports(allowance.ports, range);
  for (const std::string& image : more.images) add_once(allowance.images, image);
}

Ruling<void> disallow(Group& group, const Allowance& less) {
  Allowance left = group.allowance;
  const auto missing = [&](std::string_view what) {
    return fail("{} is not among what {} is allowed; gpuward lab groups lists that", what, group.name);
  };
  for (const FolderRule& folder : less.folders) {
    if (std::erase_if(left.folders, [&](const FolderRule& old) { return old.path == folder.path; }) == 0)
      return missing(folder.path);
  }
  for (const PortRange& range : less.ports) {
    if (!remove_ports(left.ports, range)) return missing(text_of(range));
  }
  for (const std::string& image : less.images) {
    if (std::erase(left.images, image) == 0) return missing(image);
  }
  group.allowance = std::move(left);
  return {};
}

std::vector<std::string> surprises_in(const Allowance& added, const Group& group, const Lab& lab) {
  std::vector<std::string> notes;
  for (const FolderRule& folder : added.folders) {
    if (folder.read_only && admit_folder(group, {folder.path}, folder.path))
      notes.push_back(fmt::format("{} can still write to {}, as part of a wider folder", group.name, folder.path));
  }
  for (const Group& other : lab.groups) {
    if (other.name == group.name) continue;
    for (const FolderRule& folder : added.folders) {
      const auto is_shared = [&](const FolderRule& theirs) {
        return !(folder.read_only && theirs.read_only) &&
               (is_within(folder.path, theirs.path) || is_within(theirs.path, folder.path));
      };
      if (std::ranges::any_of(other.allowance.folders, is_shared))
        notes.push_back(fmt::format("{} overlaps a folder of {}'s", folder.path, other.name));
    }
    for (const PortRange& range : added.ports) {
      const auto is_shared = [&](const PortRange& theirs) {
        return theirs.first <= range.last && theirs.last >= range.first;
      };
      if (std::ranges::any_of(other.allowance.ports, is_shared))
        notes.push_back(fmt::format("{} may use some of {} too", other.name, text_of(range)));
    }
  }
  return notes;
}

std::vector<std::string> still_allowed(const Group& group, const Allowance& removed) {
  std::vector<std::string> notes;
  for (const FolderRule& folder : removed.folders) {
    if (admit_folder(group, {folder.path, {}, true}, folder.path))
      notes.push_back(fmt::format("{} can still use {}, as part of a wider folder", group.name, folder.path));
  }
  return notes;
}

Ruling<void> admit_folder(const Group& group, const FolderMount& mount, std::string_view resolved) {
  bool may_read = false;
  bool is_named_within = false;
  for (const FolderRule& rule : group.allowance.folders) {
    is_named_within = is_named_within || is_within(mount.source, rule.path);
    if (!is_within(resolved, rule.path)) continue;
    if (mount.read_only || !rule.read_only) return {};
    may_read = true;
  }
  if (may_read) {
    return refuse(Rule::folder,
                  "{} may only read {}: add :ro to the volume. An administrator can change that: gpuward lab allow {} "
                  "--folder {}",
                  group.name, mount.source, group.name, shell_word(mount.source));
  }
  // Where the link leads is not said: the caller may have no right to look.
  return refuse(
      Rule::folder,
      "{} {} the folders that {} may use ({}). An administrator can add to them: gpuward lab allow {} --folder PATH",
      mount.source, is_named_within ? "leads, by a link, out of" : "is outside", group.name,
      listed(group.allowance.folders, "none yet"), group.name);
}

Ruling<void> admit_port(const Group& group, std::int64_t port) {
  const auto holds_it = [&](const PortRange& range) { return port >= range.first && port <= range.last; };
  if (std::ranges::any_of(group.allowance.ports, holds_it)) return {};
  return refuse(
      Rule::port,
      "{} may publish on {}, and not on {}. An administrator can change that: gpuward lab allow {} --ports {}",
      group.name, listed(group.allowance.ports, "no port yet"), port, group.name, port);
}

}  // namespace gpuward::lab
