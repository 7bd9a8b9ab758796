#include "lab/premises.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "docker/containers.h"
#include "formats/mount_table.h"
#include "formats/sudoers.h"
#include "model/hardware.h"
#include "sources/live_node.h"
#include "sources/text_decoding.h"
#include "store/lab_store.h"
#include "tenancy/allowances.h"

namespace gpuward::lab {
namespace {

class SudoersFiles {
 public:
  SudoersFiles(std::string root, Premises& premises) : root_(std::move(root)), premises_(premises) {}

  void read(const std::string& path, int depth) {
    constexpr int kDeepest = 128;  // sudo's own limit
    std::error_code error;
    if (depth > kDeepest ||
        !seen_.insert(std::filesystem::weakly_canonical(path, error).native() + (error ? path : "")).second)
      return;
    const auto text = read_text_file(path == "-" ? "/dev/stdin" : path);
    if (!text) return premises_.unreadable.push_back({"sudoers", text.error().message});
    const std::string shown = path.starts_with(root_ + '/') ? path.substr(root_.size()) : path;
    reader.read(*text, shown,
                [&](const std::string& named, bool is_folder) { include(path, named, is_folder, depth); });
  }

  SudoersReader reader;
  bool is_this_machines = true;  // if not, a full path in a saved file is not one of this machine's

 private:
  void include(const std::string& from, std::string named, bool is_folder, int depth) {
    const std::string host = read_host_name(root_).value_or("");
    named = replace_all(named, "%h", host.substr(0, host.find('.')));
    if (named.starts_with('/') && !is_this_machines)
      return premises_.unchecked.push_back({named, "it is included, and was not given"});
    const std::string path = named.starts_with('/') ? root_ + named : from.substr(0, from.rfind('/') + 1) + named;
    if (!is_folder) return read(path, depth + 1);
    const auto names = list_directory(path);
    if (!names && path_exists(path)) premises_.unreadable.push_back({path, names.error().message});
    for (const std::string& name : names.value_or(std::vector<std::string>{})) {
      if (!name.ends_with('~') && !contains(name, ".") && !is_directory(path + '/' + name))
        read(path + '/' + name, depth + 1);
    }
  }

  std::string root_;
  Premises& premises_;
  std::set<std::string> seen_;
};

std::optional<Premises::OpenFile> open_to_all(const std::string& root, const std::string& path) {
  struct stat status {};
  if (::stat((root + path).c_str(), &status) != 0 || (status.st_mode & S_IWOTH) == 0) return std::nullopt;
  return Premises::OpenFile{path, status.st_mode & 07777};
}

std::vector<std::string> members_of_docker_group(const std::string& root) {
  std::vector<std::string> members;
  const std::string groups = read_file(root + "/etc/group", 16 << 20).value_or("");
  for (std::string_view rest = groups; !rest.empty();) {
    const std::vector<std::string_view> fields = split(take_line(rest), ':');
    if (fields.size() < 4 || fields[0] != "docker") continue;
    for (const std::string_view name : split(fields[3], ',')) {
      if (!trim(name).empty() && name != "root") members.emplace_back(trim(name));
    }
  }
  return members;
}

Result<void> add_containers(Premises& premises, docker::Engine engine) {
  const auto listings = docker::list_all(engine);
  if (!listings) return fail(listings.error());
  for (const docker::Listing& listing : *listings) {
    auto found = docker::inspect_reach(engine, listing.id);
    if (!found) return fail(found.error());
    if (*found && !(*found)->is_in_a_pod) premises.containers.push_back(std::move(**found));
  }
  std::ranges::sort(premises.containers, {}, &Inspection::name);
  return {};
}

void add_setuid_folders(Premises& premises, const std::string& root) {
  std::set<std::string> folders;
  for (const Group& group : premises.lab.groups) {
    for (const FolderRule& rule : group.allowance.folders) {
      if (!rule.read_only) folders.insert(rule.path);
    }
  }
  for (const Inspection& container : premises.containers) {
    for (const Mount& mount : container.reach.mounts) {
      // The system's own are reported as what they are, which is worse.
      if (!mount.is_volume && !mount.read_only && check_folder_is_harmless(mount.source, {}))
        folders.insert(mount.source);
    }
  }
  const auto table = read_file(root + "/proc/self/mountinfo", 64 << 20);
  if (!table && !folders.empty())
    return premises.unchecked.push_back({"setuid in shared folders", "/proc/self/mountinfo: " + table.error().message});
  const std::vector<MountEntry> mounts = parse_mount_table(table.value_or(""));
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::string real = root.empty() ? std::filesystem::canonical(folder, error).native() : folder;
    if (const MountEntry* mount = error ? nullptr : mount_holding(real, mounts);
        mount != nullptr && mount->allows_setuid)
      premises.setuid_folders.push_back({real, mount->point});
  }
}

}  // namespace

Premises read_sudoers(const std::string& root, const std::vector<std::string>& files) {
  Premises premises{.origin = files.empty() ? read_host_name(root).value_or("this server") : files.front()};
  SudoersFiles sudoers(root, premises);
  sudoers.is_this_machines = files.empty();
  for (const std::string& file : files) sudoers.read(file, 0);
  if (const std::string usual = root + "/etc/sudoers"; files.empty() && path_exists(usual)) {
    sudoers.read(usual, 0);
  } else if (files.empty()) {
    premises.unchecked.push_back({"sudoers", "there is no /etc/sudoers"});
  }
  premises.sudo_rules = sudoers.reader.rules();
  append(premises.unreadable, std::move(sudoers.reader.problems));
  return premises;
}

void add_host(Premises& premises, const HostPlaces& places) {
  const std::string& root = places.root;
  premises.docker_group = members_of_docker_group(root);
  for (const std::string& name : list_directory(root + "/dev").value_or(std::vector<std::string>{})) {
    const auto file = minor_in_path("/dev/" + name) ? open_to_all(root, "/dev/" + name) : std::nullopt;
    if (file) premises.open_device_files.push_back(*file);
  }
  auto lab = LabStore(places.state_dir).read();
  lab ? void(premises.lab = std::move(*lab)) : premises.unreadable.push_back({"the groups", lab.error().message});

  if (const Text socket = docker::find_socket(places.docker_socket, root)) {
    premises.open_docker_socket = open_to_all("", *socket);
    if (const auto added = add_containers(premises, {*socket, Seconds(30)}); !added)
      premises.unreadable.push_back({"containers", added.error().message});
  } else {
    premises.unchecked.push_back({"containers", "Docker is not running"});
  }
  add_setuid_folders(premises, root);
}

}  // namespace gpuward::lab
