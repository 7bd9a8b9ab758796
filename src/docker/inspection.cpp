#include "docker/inspection.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "docker/container.h"
#include "formats/json_access.h"

namespace gpuward::docker {
namespace {

using json_access::at;
using json_access::Json;
using json_access::number;
using json_access::parse;
using json_access::text;

std::vector<std::string> texts(const Json& list) {
  std::vector<std::string> all;
  for (const Json& item : list) all.push_back(text(item));
  return all;
}

// "5901/tcp"
lab::PublishedPort port_named(std::string_view key) {
  return {.port = parse_integer(key.substr(0, key.find('/'))).value_or(0),
          .protocol = std::string(after(key, "/").value_or("tcp"))};
}

std::vector<std::int64_t> exposed_ports(const Json& config) {
  std::vector<std::int64_t> ports;
  for (const auto& item : at(config, "ExposedPorts").items()) add_once(ports, port_named(item.key()).port);
  return ports;
}

void read_ports(const Json& host, const Json& config, lab::Reach& reach) {
  for (const auto& item : at(host, "PortBindings").items()) {
    for (const Json& binding : item.value()) {
      lab::PublishedPort& port = reach.ports.emplace_back(port_named(item.key()));
      port.host_ip = text(at(binding, "HostIp"));
      if (const Number given = parse_integer(text(at(binding, "HostPort"))); given > 0) port.host_port = given;
    }
  }
  if (at(host, "PublishAllPorts") != true) return;
  for (const std::int64_t port : exposed_ports(config)) {
    if (std::ranges::find(reach.ports, port, &lab::PublishedPort::port) == reach.ports.end())
      reach.ports.push_back({.port = port});
  }
}

void read_mounts(const Json& mounts, lab::Reach& reach) {
  for (const Json& mount : mounts) {
    const std::string type = text(at(mount, "Type"));
    const std::string target = text(at(mount, "Destination"));
    if (type == "tmpfs") continue;
    if (type != "bind" && type != "volume") reach.escapes.push_back(fmt::format("--mount type={}", type));
    if (text(at(mount, "Propagation")).ends_with("shared"))
      reach.escapes.push_back(fmt::format("--volume {}:shared", target));
    reach.mounts.push_back(
        {type == "volume", text(at(mount, type == "volume" ? "Name" : "Source")), target, at(mount, "RW") == false});
  }
}

bool is_part_of_any_gpu_container(std::string_view path) {
  return take(path, "/dev/nvidia") &&
         (parse_integer(path) || path == "ctl" || path == "-uvm" || path == "-uvm-tools" || path == "-modeset");
}

void read_devices(const Json& host, std::vector<std::string>& escapes) {
  for (const Json& device : at(host, "Devices")) {
    if (const std::string path = text(at(device, "PathOnHost")); !is_part_of_any_gpu_container(path))
      escapes.push_back("--device " + path);
  }
  for (const Json& request : at(host, "DeviceRequests")) {
    for (const std::string& id : texts(at(request, "DeviceIDs"))) {
      if (contains(id, "=") && !id.starts_with("nvidia.com/gpu=")) escapes.push_back("--device " + id);
    }
  }
  for (const std::string& rule : texts(at(host, "DeviceCgroupRules")))
    escapes.push_back("--device-cgroup-rule " + rule);
  // NVIDIA's runtime takes CDI devices from these.
  for (const auto& item : at(host, "Annotations").items()) {
    if (contains(item.key(), "cdi")) escapes.push_back("--annotation " + item.key());
  }
}

std::vector<std::string> escapes_of(const Json& host) {
  // Debuggers and RDMA libraries ask for these, and neither reaches outside the container.
  constexpr auto kHarmless = std::to_array<std::string_view>({"sys_ptrace", "ipc_lock"});
  constexpr auto kNamespaces = std::to_array<std::pair<std::string_view, std::string_view>>({{"NetworkMode", "network"},
                                                                                             {"PidMode", "pid"},
                                                                                             {"IpcMode", "ipc"},
                                                                                             {"UTSMode", "uts"},
                                                                                             {"UsernsMode", "userns"}});
  std::vector<std::string> escapes;
  if (at(host, "Privileged") == true) escapes.emplace_back("--privileged");
  for (const auto& [key, option] : kNamespaces) {
    if (const std::string mode = text(at(host, key)); mode == "host" || contains(mode, ":"))
      escapes.push_back(fmt::format("--{} {}", option, mode));
  }
  for (const std::string& capability : texts(at(host, "CapAdd"))) {
    if (!holds(kHarmless, replace_all(to_lower(capability), "cap_", ""))) escapes.push_back("--cap-add " + capability);
  }
  for (const std::string& option : texts(at(host, "SecurityOpt"))) {
    constexpr std::size_t kLongest = 40;  // a seccomp profile is there whole
    if (!option.starts_with("no-new-privileges")) escapes.push_back("--security-opt " + option.substr(0, kLongest));
  }
  if (at(host, "MaskedPaths") == Json::array()) escapes.emplace_back("--security-opt systempaths=unconfined");
  read_devices(host, escapes);
  return escapes;
}

}  // namespace

Result<lab::Inspection> parse_inspection(std::string_view json) {
  const auto container = parse_container(json);
  if (!container) return fail(container.error());
  const Json whole = parse(json);
  const Json& config = at(whole, "Config");
  const Json& host = at(whole, "HostConfig");
  const std::string policy = text(at(host, "RestartPolicy", "Name"));
  const std::string dropped = to_lower(join(texts(at(host, "CapDrop")), " "));
  lab::Inspection found{.id = container->id,
                        .name = container->name,
                        .image_id = text(at(whole, "Image")),
                        .user = text(at(config, "User")),
                        .runtime = text(at(host, "Runtime")),
                        .pid = container->pid,
                        .is_running = at(whole, "State", "Running") == true,
                        .has_tty = at(config, "Tty") == true,
                        .has_stdin = at(config, "OpenStdin") == true,
                        .stdin_ends = at(config, "StdinOnce") == true,
                        .has_restart_policy = !policy.empty() && policy != "no",
                        .restarts = policy == "always" || policy == "unless-stopped",
                        .removes_itself = at(host, "AutoRemove") == true,
                        .can_make_devices = !contains(dropped, "mknod") && !contains(dropped, "all"),
                        .is_in_a_pod = container->is_in_a_pod,
                        .environment = texts(at(config, "Env")),
                        .exposed_ports = exposed_ports(config),
                        .reach = {.gpu_minors = container->gpu_minors, .escapes = escapes_of(host)}};
  if (!container->gpus_are_by_variable) found.reach.gpu_names = container->gpu_names;
  found.reach.networks = {text(at(host, "NetworkMode"))};
  for (const auto& item : at(whole, "NetworkSettings", "Networks").items()) add_once(found.reach.networks, item.key());
  read_ports(host, config, found.reach);
  read_mounts(at(whole, "Mounts"), found.reach);
  return found;
}

Result<std::vector<Listing>> parse_listings(std::string_view json) {
  const Json list = parse(json);
  if (!list.is_array()) return fail("Docker's list of containers is not a JSON list");
  std::vector<Listing> listings;
  for (const Json& entry : list) {
    Listing listing{.id = text(at(entry, "Id")),
                    .image = text(at(entry, "Image")),
                    .state = text(at(entry, "State")),
                    .status = text(at(entry, "Status")),
                    .claim = text(at(entry, "Labels", kClaimLabel))};
    // The other names are those under which linked containers know it.
    for (const std::string& name : texts(at(entry, "Names"))) {
      if (name.rfind('/') == 0) listing.name = name.substr(1);
    }
    for (const Json& port : at(entry, "Ports")) {
      if (!at(port, "PublicPort").is_number()) continue;
      listing.ports.push_back({text(at(port, "IP")), static_cast<std::int64_t>(number(at(port, "PublicPort"))),
                               static_cast<std::int64_t>(number(at(port, "PrivatePort"))), text(at(port, "Type"))});
    }
    if (is_id(listing.id)) listings.push_back(std::move(listing));
  }
  return listings;
}

Image parse_image(std::string_view json) {
  const Json whole = parse(json);
  return {texts(at(whole, "Config", "Env")), exposed_ports(at(whole, "Config"))};
}

bool is_plain_volume(std::string_view json) {
  const Json volume = parse(json);
  return at(volume, "Driver") == "local" && at(volume, "Options").empty();
}

Text folder_behind_volume(std::string_view json) {
  const Json volume = parse(json);
  return contains(text(at(volume, "Options", "o")), "bind") ? Text(text(at(volume, "Options", "device")))
                                                            : std::nullopt;
}

}  // namespace gpuward::docker
