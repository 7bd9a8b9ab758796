#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "tenancy/allowances.h"
#include "tenancy/audit.h"
#include "tenancy/blueprint.h"
#include "tenancy/roles.h"

namespace gpuward::lab {
namespace {

std::string remake(const Inspection& container, std::string_view how, std::string_view options) {
  const std::string name = shell_word(container.name);
  return fmt::format(
      "Docker cannot change that in a container. Keep its files as an image, and make it again {}:\n"
      "docker commit {} {}\ngpuward lab create {} --group GROUP --image {} {}",
      how, name, shell_word("saved/" + to_lower(container.name)), name, shell_word("saved/" + to_lower(container.name)),
      options);
}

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
  if (holds(reach.escapes, "--privileged")) return "--privileged";
  if (holds(reach.gpu_names, "all")) return "--gpus all";
  if (holds(gpu_names_of(container), "all"))
    return fmt::format("{}=all, with the runtime {}", kVisibleDevices, container.runtime);
  return std::nullopt;
}

void audit_escapes(const Inspection& container, LintLog& log) {
  std::vector<std::string> ways;
  for (const std::string& escape : container.reach.escapes) {
    const bool is_root = escape == "--privileged" || escape == "--pid host" || contains(escape, "SYS_ADMIN") ||
                         contains(escape, "SYS_MODULE") || escape == "--cap-add ALL";
    if (is_root) ways.push_back(escape);
  }
  for (const Mount& mount : container.reach.mounts) {
    const bool is_socket = mount.source.ends_with("docker.sock") || mount.source.ends_with("containerd.sock");
    const bool is_systems =
        !mount.read_only && !mount.source.starts_with("/dev/") && !check_folder_is_harmless(mount.source, {});
    if (!mount.is_volume && (is_socket || is_systems)) ways.push_back("--volume " + mount.source);
  }
  if (ways.empty()) return;
  log.add({Severity::critical,
           "lab-container-root",
           {container.name},
           fmt::format("Whoever can enter {} is root on the host", container.name),
           remake(container, "without that, unless it is an administrator's own", "--gpus LIST"),
           {seen_in(container, some_of(ways))}});
}

void audit_desktop(const Inspection& container, LintLog& log) {
  std::vector<Evidence> evidence;
  for (const PublishedPort& port : container.reach.ports) {
    if (!is_vnc_port(port.port) || port.host_ip.starts_with("127.") || port.host_ip == "::1") continue;
    evidence.push_back(seen_in(container, fmt::format("port {} is published on {}:{}", port.port,
                                                      port.host_ip.empty() ? "0.0.0.0" : port.host_ip,
                                                      port.host_port ? std::to_string(*port.host_port) : "any")));
  }
  if (holds(container.reach.escapes, "--network host") && std::ranges::any_of(container.exposed_ports, is_vnc_port))
    evidence.push_back(seen_in(container, "it has a VNC port, and the host's network"));
  if (evidence.empty()) return;
  log.add({Severity::warning,
           "lab-vnc-open",
           {container.name},
           fmt::format("The desktop of {} is open to the network, unencrypted and past the host's firewall",
                       container.name),
           remake(container, "as a desktop, which listens on localhost and is reached through ssh", "--desktop"),
           std::move(evidence)});
}

struct Taker {
  const Inspection* container = nullptr;
  Text group;
  std::vector<Share> shares;
};

Taker taker_of(const Inspection& container, const Premises& premises) {
  const Claim* claim = claim_on(premises.lab, container.id);
  Taker taker{&container, claim != nullptr ? Text(claim->group) : std::nullopt};
  for (const std::string& name : gpu_names_of(container)) {
    const std::vector<Share> named = shares_named(name, premises.gpus);
    append(taker.shares, named.empty() ? std::vector{Share{name, name}} : named);
  }
  for (const std::int64_t minor : container.reach.gpu_minors) {
    const auto gpu = std::ranges::find(premises.gpus, minor, &Gpu::minor);
    const std::string name = gpu != premises.gpus.end() && gpu->uuid ? *gpu->uuid : fmt::format("/dev/nvidia{}", minor);
    taker.shares.push_back({name, name});
  }
  return taker;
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
    add_once(parties, taker.group ? "the group " + *taker.group : taker.container->name);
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

void audit_containers(const Premises& premises, LintLog& log) {
  std::vector<Taker> takers;
  std::vector<Share> shares;
  for (const Inspection& container : premises.containers) {
    if (claim_on(premises.lab, container.id) == nullptr) audit_escapes(container, log);
    audit_desktop(container, log);
    if (const Text why = why_it_sees_all(container)) {
      log.add({Severity::warning,
               "lab-container-all-gpus",
               {container.name},
               fmt::format("{} sees all GPUs, whoever they are granted to", container.name),
               remake(container, "with only its group's", "--gpus LIST"),
               {seen_in(container, *why)}});
      continue;
    }
    takers.push_back(taker_of(container, premises));
    for (const Share& share : takers.back().shares) add_once(shares, share);
  }
  for (const Share& share : shares) audit_share(share, takers, premises, log);
}

}  // namespace gpuward::lab
