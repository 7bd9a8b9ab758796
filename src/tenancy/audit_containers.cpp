#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "tenancy/allowances.h"
#include "tenancy/audit.h"
#include "tenancy/blueprint.h"
#include "tenancy/roles.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

Evidence seen_in(const Inspection& container, std::string text) {
  return {"container " + container.name, std::move(text)};
}

// Under runc the variable does nothing, and every CUDA image has it.
std::vector<std::string> gpu_names_of(const Inspection& container) {
  std::vector<std::string> names = container.reach.gpu_names;
  if (!container.reach.variable_is_the_images || !container.runtime.ends_with("runc"))
    append(names, container.reach.gpu_names_by_variable);
  return names;
}

Text why_it_sees_all(const Inspection& container) {
  const Reach& reach = container.reach;
  for (const std::string& escape : reach.escapes) {
    if (escape == "--privileged" || escape.starts_with("--device-cgroup-rule c 195:*")) return escape;
  }
  if (holds(reach.gpu_names, "all")) return "--gpus all";
  if (holds(gpu_names_of(container), "all"))
    return fmt::format("{}=all, with the runtime {}", kVisibleDevices, container.runtime);
  return std::nullopt;
}

std::vector<std::string> ways_to_root(const Inspection& container) {
  constexpr auto kWays = std::to_array<std::string_view>(
      {"--privileged", "--pid host", "--cap-add all", "--cap-add sys_admin", "--cap-add sys_module",
       "--cap-add sys_rawio", "--cap-add dac_read_search", "--device /dev/sd", "--device /dev/vd", "--device /dev/nvme",
       "--device /dev/md", "--device /dev/dm-", "--device /dev/mapper", "--device /dev/mem", "--device-cgroup-rule a",
       "--device-cgroup-rule b"});
  std::vector<std::string> ways;
  for (const std::string& escape : container.reach.escapes) {
    const std::string plain = replace_all(to_lower(escape), "cap_", "");
    if (std::ranges::any_of(kWays, [&](std::string_view way) { return plain.starts_with(way); }))
      ways.push_back(escape);
  }
  for (const Mount& mount : container.reach.mounts) {
    if (gives_root(mount)) ways.push_back("--volume " + mount.source);
  }
  return ways;
}

bool has_vnc_settings(const Inspection& container) {
  return std::ranges::any_of(container.environment,
                             [](const std::string& setting) { return setting.starts_with("VNC_"); });
}

bool serves_vnc(const PublishedPort& port, const Inspection& container) {
  return is_vnc_port(port.port) ||
         (port.port == kDesktopsHttpPort && (is_vnc_port(port.host_port.value_or(0)) || has_vnc_settings(container)));
}

std::vector<Evidence> open_desktops(const Inspection& container) {
  std::vector<Evidence> evidence;
  for (const PublishedPort& port : container.reach.ports) {
    if (!serves_vnc(port, container) || port.host_ip.starts_with("127.") || port.host_ip == "::1") continue;
    evidence.push_back(seen_in(container, fmt::format("port {} is published on {}:{}", port.port,
                                                      port.host_ip.empty() ? "0.0.0.0" : port.host_ip,
                                                      port.host_port ? std::to_string(*port.host_port) : "any")));
  }
  if (holds(container.reach.escapes, "--network host") &&
      (has_vnc_settings(container) || std::ranges::any_of(container.exposed_ports, is_vnc_port)))
    evidence.push_back(seen_in(container, "it has a VNC server, and the host's network"));
  return evidence;
}

// Those of lab create that give it what it has now, less what it should not.
std::string options_to_keep(const Inspection& container, const Claim* claim) {
  const Reach& reach = container.reach;
  std::string options;
  const auto add = [&](std::string_view option, const std::string& value) {
    options += fmt::format(" {} {}", option, shell_word(value));
  };
  if (why_it_sees_all(container) || !reach.gpu_minors.empty()) {
    add("--gpus", "all");
  } else if (!gpu_names_of(container).empty()) {
    add("--gpus", join(gpu_names_of(container), ","));
  }
  std::vector<FolderMount> folders = claim != nullptr ? claim->folders : std::vector<FolderMount>{};
  for (const Mount& mount : reach.mounts) {
    if (!mount.is_volume && check_folder_is_harmless(mount.source, {}) && !gives_root(mount))
      folders.push_back({mount.source, mount.target, mount.read_only});
  }
  for (const FolderMount& folder : folders)
    add("-v", fmt::format("{}:{}{}", folder.source, folder.target, folder.read_only ? ":ro" : ""));
  bool is_desktop = !open_desktops(container).empty();
  for (const PublishedPort& port : reach.ports) {
    is_desktop = is_desktop || serves_vnc(port, container);
    if (!serves_vnc(port, container))
      add("-p", std::to_string(port.port) + (port.protocol == "tcp" ? "" : '/' + port.protocol));
  }
  return options + (is_desktop ? " --desktop" : "") + (container.restarts ? " --restart unless-stopped" : "");
}

// One recipe for all that is wrong with it. The image keeps its command, variables and user.
std::string remake(const Inspection& container, const Claim* claim) {
  std::string image = "saved/";
  for (const char c : to_lower(container.name)) image += is_letter(c) || is_digit(c) ? c : '-';
  image.erase(image.find_last_not_of('-') + 1);
  const std::string name = shell_word(container.name);
  const std::string group = claim != nullptr ? claim->group : "GROUP";
  const bool has_volumes = std::ranges::any_of(container.reach.mounts, &Mount::is_volume);
  const std::string removal = claim != nullptr ? "gpuward lab rm " + claim->full_name() : "docker rm " + name;
  return fmt::format(
      "Docker cannot change that in a container. Unless it is an administrator's own, keep its files as an image and "
      "make it again{}:\n"
      "{} && docker commit {} {} && {}\ngpuward lab allow {} --image {}\ngpuward lab create {} --group {} --image {}{}",
      has_volumes ? ". The image will lack what is in its volumes, so copy that to a folder first" : "",
      claim != nullptr ? "gpuward lab stop " + claim->full_name() : "docker stop " + name, name, image, removal, group,
      image, claim != nullptr ? claim->name : name, group, image, options_to_keep(container, claim));
}

void audit_one(const Inspection& container, const Claim* claim, LintLog& log) {
  const auto report = [&](Severity severity, FindingId id, std::string summary, std::vector<Evidence> evidence) {
    log.add({severity, id, {container.name}, std::move(summary), remake(container, claim), std::move(evidence)});
  };
  if (const auto ways = ways_to_root(container); !ways.empty())
    report(Severity::critical, "lab-container-root",
           fmt::format("Whoever can enter {} can be root on the host", container.name),
           {seen_in(container, some_of(ways))});
  if (auto evidence = open_desktops(container); !evidence.empty())
    report(Severity::warning, "lab-vnc-open",
           fmt::format("The desktop of {} is open to the network, unencrypted and past the host's firewall",
                       container.name),
           std::move(evidence));
  if (const Text why = why_it_sees_all(container))
    report(Severity::warning, "lab-container-all-gpus", container.name + " sees all GPUs, whoever they are granted to",
           {seen_in(container, *why)});
}

struct Taker {
  const Inspection* container = nullptr;
  Text group;
  std::vector<Share> shares;
};

Taker taker_of(const Inspection& container, const Premises& premises) {
  const Claim* claim = claim_on(premises.lab, container.id);
  return {&container, claim != nullptr ? Text(claim->group) : std::nullopt,
          shares_reached(gpu_names_of(container), container.reach.gpu_minors, premises.gpus)};
}

// A container that no group has counts as a group of its own: nothing says whose it is.
void audit_share(const Share& share, const std::vector<Taker>& takers, const Premises& premises, LintLog& log) {
  const Group* owner = owner_of(share, premises.lab);
  std::vector<std::string> parties =
      owner != nullptr ? std::vector{"the group " + owner->name} : std::vector<std::string>{};
  std::vector<std::string> names;
  std::vector<Evidence> evidence;
  for (const Taker& taker : takers) {
    // One of a group's that has lost the GPU cannot start.
    const bool is_barred =
        taker.group && !taker.container->is_running && (owner == nullptr || owner->name != taker.group);
    if (is_barred || !overlaps(taker.shares, share)) continue;
    add_once(parties, taker.group ? "the group " + *taker.group : taker.container->name + " (not adopted)");
    names.push_back(taker.container->name);
    evidence.push_back(seen_in(*taker.container, taker.container->is_running ? "running" : "stopped"));
  }
  if (parties.size() < 2) return;
  const std::string label = label_of(share, premises.gpus);
  log.add({Severity::warning, "lab-gpu-shared", std::move(names),
           fmt::format("{} is claimed by {}", contains(label, " ") ? label : "GPU " + label, some_of(parties)),
           fmt::format("Give it one owner, adopt that group's containers, and make the others again on their own "
                       "GPUs:\n{}gpuward lab adopt {} CONTAINER",
                       owner != nullptr ? "" : fmt::format("gpuward lab grant GROUP {}\n", shell_word(share.uuid)),
                       owner != nullptr ? owner->name : "GROUP"),
           std::move(evidence)});
}

}  // namespace

bool gives_root(const Mount& mount) {
  constexpr auto kToRead =
      std::to_array<std::string_view>({"/etc/shadow", "/etc/ssh", "/root/.ssh", "/run/docker.sock",
                                       "/var/run/docker.sock", "/run/containerd", "/var/lib/docker"});
  constexpr auto kToWrite = std::to_array<std::string_view>(
      {"/bin", "/boot", "/etc", "/lib", "/lib64", "/proc", "/root", "/sbin", "/sys", "/usr", "/var/spool"});
  const std::string& path = mount.source;
  if (mount.is_volume || !path.starts_with('/')) return false;
  if (path.ends_with("/docker.sock") || path.ends_with("/containerd.sock") ||
      std::ranges::any_of(kToRead, [&](std::string_view secret) { return is_within(secret, path); }))
    return true;
  const bool is_the_time_zone =
      path == "/etc/localtime" || path == "/etc/timezone" || is_within(path, "/usr/share/zoneinfo");
  // All of /home has the administrators' keys and shells' settings.
  return !mount.read_only && !is_the_time_zone &&
         (path == "/home" ||
          std::ranges::any_of(kToWrite, [&](std::string_view folder) { return is_within(path, folder); }));
}

void audit_containers(const Premises& premises, LintLog& log) {
  std::vector<Taker> takers;
  std::vector<Share> shares;
  for (const Inspection& container : premises.containers) {
    audit_one(container, claim_on(premises.lab, container.id), log);
    if (why_it_sees_all(container)) continue;
    takers.push_back(taker_of(container, premises));
    for (const Share& share : takers.back().shares) add_once(shares, share);
  }
  for (const Share& share : shares) audit_share(share, takers, premises, log);
}

}  // namespace gpuward::lab
