#include "tenancy/audit.h"

#include <fmt/core.h>

#include "base/phrases.h"
#include "base/text.h"

namespace gpuward::lab {
namespace {

void audit_access_to_docker(const Premises& premises, LintLog& log) {
  if (!premises.docker_group.empty()) {
    std::string fix = "Take those who are no administrators out of the group, and add them to a lab group:";
    for (const std::string& user : premises.docker_group)
      fix += fmt::format("\ngpasswd -d {} docker", shell_word(user));
    log.add({Severity::critical,
             "lab-docker-access",
             premises.docker_group,
             "Members of the docker group are root, with no password and no log",
             fix,
             {{"/etc/group", "docker"}}});
  }
  if (const auto& socket = premises.open_docker_socket) {
    log.add({Severity::critical,
             "lab-docker-access",
             {},
             "Anyone can use Docker's socket, and so is root",
             fmt::format("Close it, and remove whatever opens it at boot:\nchmod 660 {}", shell_word(socket->path)),
             {{socket->path, fmt::format("mode {:04o}", socket->mode)}}});
  }
}

void audit_folders(const Premises& premises, LintLog& log) {
  for (const auto& [path, mount_point] : premises.setuid_folders) {
    // The root file system needs its setuid programs, so a folder on it is made a mount of its own.
    const bool is_own = path == mount_point || (mount_point != "/" && mount_point != "/usr" && mount_point != "/var");
    const std::string where = shell_word(is_own ? mount_point : path);
    log.add(
        {Severity::warning,
         "lab-folder-setuid",
         {path},
         fmt::format(
             "Root in a container can leave a setuid program in {}, which makes whoever runs it root on the host",
             is_own ? mount_point : path),
         is_own
             ? fmt::format(
                   "Add nosuid,nodev to its options in /etc/fstab, and for now:\nmount -o remount,bind,nosuid,nodev {}",
                   where)
             : fmt::format(
                   "Mount it on itself without them, now and in /etc/fstab:\nmount --bind -o nosuid,nodev {0} {0}\n"
                   "printf '%s %s none bind,nosuid,nodev 0 0\\n' {1} {1} >>/etc/fstab",
                   where, shell_word(replace_all(path, " ", "\\040"))),
         {{"/proc/self/mountinfo", mount_point + " is mounted without nosuid"}}});
  }
}

void audit_device_files(const Premises& premises, LintLog& log) {
  for (const auto& [path, mode] : premises.open_device_files) {
    log.add({Severity::warning,
             "lab-gpu-device-open",
             {path},
             "Whoever logs in to the host can use any GPU, whoever it is granted to",
             "Give the device files to a group with no members, and reboot. A container that does not run as root then "
             "loses its GPUs, until it is made again with gpuward lab create, which puts it in that group:\n"
             "groupadd --system gpu\n"
             "echo \"options nvidia NVreg_DeviceFileUID=0 NVreg_DeviceFileGID=$(getent group gpu | cut -d: -f3) "
             "NVreg_DeviceFileMode=0660\" >/etc/modprobe.d/gpuward-lab.conf\n"
             "update-initramfs -u || dracut -f",
             {{path, fmt::format("mode {:04o}", mode)}}});
  }
}

}  // namespace

NodeReport audit(const Premises& premises) {
  LintLog log;
  audit_sudo_rules(premises, log);
  audit_access_to_docker(premises, log);
  audit_containers(premises, log);
  audit_folders(premises, log);
  audit_device_files(premises, log);
  for (const auto& [what, why] : premises.unchecked) log.skip(what, why);
  return log.report(premises.origin, "the server is changed");
}

}  // namespace gpuward::lab
