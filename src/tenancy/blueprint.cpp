#include "tenancy/blueprint.h"

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "tenancy/allowances.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

constexpr std::size_t kMostMounts = 64;
constexpr std::size_t kMostPorts = 64;

// Images disagree on the names.
constexpr auto kPasswordVariables = std::to_array<std::string_view>({kPasswordVariable, "VNC_PASSWORD"});
constexpr auto kResolutionVariables = std::to_array<std::string_view>({"VNC_RESOLUTION", "RESOLUTION"});

std::string_view variable_of(std::string_view setting) {
  return setting.substr(0, setting.find('='));
}

// "all" is all of the group's. Docker's own "device=0,1" is taken too, with or without its quotes.
Ruling<std::vector<std::string>> gpu_names_in(const std::string& option, const Group& group) {
  std::vector<std::string> names;
  if (option == "all") {
    for (const Share& share : group.shares) names.push_back(share.uuid);
    if (names.empty())
      return refuse(Rule::grant, "{0} has no GPU. An administrator can change that: gpuward lab grant {0} --count 1",
                    group.name);
  } else if (!option.empty() && option != "none") {
    for (const std::string text = replace_all(replace_all(option, "\"", ""), "device=", "");
         const auto name : split(text, ','))
      names.emplace_back(trim(name));
  }
  if (holds(names, "all")) return refuse(Rule::usage, "--gpus takes all, or a list, and not both");
  return names;
}

Ruling<void> add_mounts_and_ports(const Order& order, const Group& group, Reach& reach) {
  if (order.volumes.size() > kMostMounts || order.ports.size() > kMostPorts)
    return refuse(Rule::limit, "a container can have {} volumes and {} ports", kMostMounts, kMostPorts);
  for (const std::string& text : order.volumes) {
    auto mount = parse_volume(text);
    if (!mount) return fail(mount.error());
    if (mount->is_volume) mount->source = group.name + '.' + mount->source;
    reach.mounts.push_back(std::move(*mount));
  }
  for (const std::string& text : order.ports) {
    const auto port = parse_port(text);
    if (!port) return fail(port.error());
    reach.ports.push_back(*port);
  }
  return {};
}

Ruling<void> check_environment(const Request& request) {
  for (const std::string& setting : request.process.environment) {
    const std::string_view variable = variable_of(setting);
    if (hands_out_devices(variable))
      return refuse(Rule::grant,
                    "{} asks NVIDIA's toolkit for devices, past the grant. Choose among the group's GPUs with --gpus",
                    variable);
    if (request.order.desktop && (holds(kPasswordVariables, variable) || holds(kResolutionVariables, variable)))
      return refuse(Rule::usage, "--desktop sets {} itself", variable);
  }
  return check_process(request.process);
}

Ruling<void> read_settings(const Order& order, Blueprint& blueprint) {
  const auto shm_bytes = parse_bytes(order.shm_size.empty() ? "32g" : order.shm_size);
  if (!shm_bytes) return fail(shm_bytes.error());
  blueprint.shm_bytes = *shm_bytes;
  blueprint.restarts = order.restart == "unless-stopped" || order.restart == "always";
  if (!blueprint.restarts && !order.restart.empty() && order.restart != "no")
    return refuse(Rule::usage, "--restart {}: give unless-stopped or no", order.restart);
  if (!order.desktop && !order.resolution.empty()) return refuse(Rule::usage, "--resolution is for --desktop");
  if (!order.desktop) return {};
  blueprint.resolution = order.resolution.empty() ? "1920x1080" : order.resolution;
  return check_resolution(*blueprint.resolution);
}

}  // namespace

Ruling<void> check_process(const Process& process) {
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  if (std::ranges::any_of(process.environment, has_nul) || std::ranges::any_of(process.command, has_nul))
    return refuse(Rule::usage, "a command or a variable cannot hold a NUL");
  const auto is_setting = [](const std::string& text) { return contains(text, "=") && !text.starts_with('='); };
  if (!std::ranges::all_of(process.environment, is_setting)) return refuse(Rule::usage, "--env takes NAME=VALUE");
  if (!process.workdir.empty() && !process.workdir.starts_with('/'))
    return refuse(Rule::usage, "--workdir takes a full path");
  return {};
}

Ruling<Blueprint> draw_blueprint(const Lab& lab, const Group& group, const Request& request, const GpuSource& gpus) {
  const Order& order = request.order;
  const auto image = parse_image(order.image);
  if (!image) return fail(image.error());
  auto gpu_names = gpu_names_in(order.gpus, group);
  if (!gpu_names) return fail(gpu_names.error());

  Blueprint blueprint{*image, {.gpu_names = std::move(*gpu_names), .escapes = order.escapes}};
  Reach& reach = blueprint.reach;
  const std::string usual_network = group.network.value_or("bridge");
  reach.networks = {order.network == "none" ? order.network : usual_network};
  if (!order.network.empty() && order.network != reach.networks.front())
    reach.escapes.push_back("--network " + order.network);
  const auto read = check_environment(request).and_then([&] { return read_settings(order, blueprint); }).and_then([&] {
    return add_mounts_and_ports(order, group, reach);
  });
  if (!read) return fail(read.error());

  Reach so_far = reach;
  std::erase_if(so_far.ports, [](const PublishedPort& port) { return !port.host_port; });
  auto shares = admit(lab, group, so_far, gpus);
  if (!shares) return fail(shares.error());
  if (const auto admitted = admit_image(group, *image); !admitted) return fail(admitted.error());
  blueprint.shares = std::move(*shares);
  reach.gpu_names.clear();
  for (const Share& share : blueprint.shares) reach.gpu_names.push_back(share.uuid);
  return blueprint;
}

bool is_browser_port(std::int64_t port) {
  return port == 6080 || port == 6901;
}

bool is_vnc_port(std::int64_t port) {
  return (port >= 5900 && port <= 5999) || is_browser_port(port);
}

// VNC is not encrypted, and most servers read only eight letters of a password, so a desktop is reached through ssh.
void add_desktop_ports(const std::vector<std::int64_t>& exposed, Reach& reach) {
  constexpr std::size_t kMostDesktopPorts = 4;
  std::vector<std::int64_t> ports;
  std::ranges::copy_if(exposed, std::back_inserter(ports), is_vnc_port);
  if (holds(exposed, kDesktopsHttpPort) && std::ranges::none_of(ports, is_browser_port))
    ports.push_back(kDesktopsHttpPort);
  if (ports.empty()) ports = {5901, 6901};
  ports.resize(std::min(ports.size(), kMostDesktopPorts));
  for (const std::int64_t port : ports) {
    if (std::ranges::find(reach.ports, port, &PublishedPort::port) == reach.ports.end())
      reach.ports.push_back({.host_ip = "127.0.0.1", .port = port});
  }
}

Ruling<void> assign_ports(const Lab& lab, const Group& group, std::vector<PublishedPort>& ports,
                          const std::function<bool(const PublishedPort&)>& is_free) {
  std::map<std::int64_t, std::string_view> takers;
  for (const Claim& claim : lab.claims) {
    if (claim.missing_since) continue;
    for (const std::int64_t port : claim.host_ports) takers[port] = claim.group;
  }
  for (const PublishedPort& port : ports) {
    if (!port.host_port) continue;
    if (const std::string_view taker = takers.emplace(*port.host_port, group.name).first->second; taker != group.name)
      return refuse(Rule::port,
                    "port {} is that of a container of {}'s. Leave the host's port out, and a free one is chosen",
                    *port.host_port, taker);
  }
  for (PublishedPort& port : ports) {
    for (const PortRange& range : group.allowance.ports) {
      for (std::int64_t number = range.first; number <= range.last && !port.host_port; ++number) {
        if (takers.emplace(number, group.name).second && is_free({port.host_ip, number, port.port, port.protocol}))
          port.host_port = number;
      }
    }
    if (!port.host_port)
      return refuse(
          Rule::port,
          "{0} has no free port for {1}. An administrator can give it more: gpuward lab allow {0} --ports FIRST-LAST",
          group.name, port.port);
  }
  return {};
}

std::vector<std::string> environment_for(const Blueprint& blueprint, std::vector<std::string> asked,
                                         const std::vector<std::string>& of_the_image, const Text& password) {
  // To Docker, a name with no value unsets the image's.
  for (const std::string& setting : of_the_image) {
    const std::string_view variable = variable_of(setting);
    if (hands_out_devices(variable) && variable != kVisibleDevices) add_once(asked, variable);
  }
  const std::vector<std::string>& uuids = blueprint.reach.gpu_names;
  asked.push_back(fmt::format("{}={}", kVisibleDevices, uuids.empty() ? "void" : join(uuids, ",")));
  if (!password) return asked;
  for (const std::string_view variable : kPasswordVariables) asked.push_back(fmt::format("{}={}", variable, *password));
  for (const std::string_view variable : kResolutionVariables)
    asked.push_back(fmt::format("{}={}", variable, blueprint.resolution.value_or("")));
  return asked;
}

}  // namespace gpuward::lab
