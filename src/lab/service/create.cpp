#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/text.h"
#include "lab/service/folders.h"
#include "lab/service/handlers.h"
#include "lab/service/running.h"
#include "tenancy/blueprint.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

constexpr std::size_t kPasswordLength = 16;

bool is_free_on_host(const PublishedPort& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                       .ai_socktype = port.protocol == "udp" ? SOCK_DGRAM : SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(port.host_ip.empty() ? "0.0.0.0" : port.host_ip.c_str(), std::to_string(*port.host_port).c_str(),
                    &hints, &found) != 0)
    return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, ::freeaddrinfo);
  const Fd probe(::socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC, 0));
  return ::bind(probe.get(), address->ai_addr, address->ai_addrlen) == 0;
}

// Where the device files are closed to host logins, a container that does not run as root needs their group.
Number group_of_device_files(const std::string& root) {
  struct stat status {};
  const bool is_closed = ::stat((root + "/dev/nvidiactl").c_str(), &status) == 0 && (status.st_mode & S_IWOTH) == 0;
  return is_closed && (status.st_mode & S_IWGRP) != 0 ? Number(status.st_gid) : std::nullopt;
}

Ruling<docker::Image> fetch_image(Call& call, const ImageName& name) {
  auto image = docker::find_image(call.engine, name.text());
  if (!image) return fail(image.error());
  if (*image && !call.request.order.pull) return **image;
  if (!call.request.dry_run) {
    std::string last;
    const auto show = [&](std::string_view progress) {
      return std::exchange(last, progress) == progress ||
             call.channel->send(Channel::Kind::progress,
                                fmt::format("Pulling {}: {}", call.request.order.image, progress));
    };
    if (const auto pulled = docker::pull(call.engine, name.repository, name.version.substr(1), show); !pulled)
      return fail("cannot pull {}: {}", name.text(), pulled.error().message);
    image = docker::find_image(call.engine, name.text());
    if (!image || !*image) return fail("Docker pulled {}, and does not have it", name.text());
  }
  call.say("pull", "Pulled", name.text());
  return image->value_or(docker::Image{});
}

// Ports are chosen in the transaction that takes them.
Ruling<void> stake_claim(Call& call, Claim& claim, Blueprint& blueprint) {
  return call.change([&](Lab& lab) -> Ruling<void> {
    const auto group = find_group(lab, call.caller, claim.group, Role::pi);
    if (!group) return fail(group.error());
    if (auto assigned = assign_ports(lab, **group, blueprint.reach.ports, is_free_on_host); !assigned) return assigned;
    for (const PublishedPort& port : blueprint.reach.ports) claim.host_ports.push_back(*port.host_port);
    claim.made_at = unix_time_now();
    return add_claim(lab, claim);
  });
}

docker::Creation creation_of(const Call& call, const Claim& claim, const Blueprint& blueprint,
                             const docker::Image& image) {
  constexpr std::size_t kLongestHostname = 63;
  docker::Creation creation{.name = claim.full_name(),
                            .hostname = claim.name.substr(0, kLongestHostname),
                            .image = call.request.order.image,
                            .group = claim.group,
                            .claim = claim.token,
                            .process = call.request.process,
                            .entrypoint = call.request.order.entrypoint,
                            .reach = blueprint.reach,
                            .shm_bytes = blueprint.shm_bytes,
                            .device_gid = claim.shares.empty() ? Number() : group_of_device_files(call.settings.root),
                            .has_tty = !call.request.order.no_tty};
  creation.process.environment = environment_for(blueprint, creation.process.environment, image.environment,
                                                 claim.desktop ? Text(random_text(kPasswordLength)) : std::nullopt);
  std::size_t pins = 0;
  for (Mount& mount : creation.reach.mounts) {
    if (!mount.is_volume) mount.source = pin_of(claim, pins++);
  }
  return creation;
}

// What the image added is only seen in the finished container, which is removed again if that is too much.
Ruling<Target> build(Call& call, const Group& group, Claim claim, const docker::Creation& creation) {
  if (const auto pinned = pin_folders(call, group, claim); !pinned) {
    static_cast<void>(drop_claim(call, claim));
    return fail(pinned.error());
  }
  const auto id = docker::create(call.engine, creation);
  if (!id) {
    // If Docker fell silent it may have made the container all the same, and the claim is left to find it.
    if (call.engine.has_answered()) static_cast<void>(drop_claim(call, claim));
    return fail("cannot create {}: {}", claim.name, id.error().message);
  }
  claim.id = *id;
  call.note_target(claim);
  if (const auto bound = call.change_claim(claim, [&](Claim& stored) { stored.id = claim.id; }); !bound)
    return fail(bound.error());
  auto found = inspect_claimed(call, claim);
  if (!found) return fail(found.error());
  if (const auto admitted = admit(call.lab, group, found->reach, call.gpu_source()); !admitted) {
    if (docker::remove(call.engine, *id, true, true)) static_cast<void>(drop_claim(call, claim));
    return fail(admitted.error());
  }
  return Target{std::move(claim), std::move(*found)};
}

}  // namespace

Ruling<void> create_container(Call& call) {
  const Request& request = call.request;
  const auto found = find_group(call.lab, call.caller, request.group, Role::pi);
  if (!found) return fail(found.error());
  const Group group = **found;
  call.group_name = group.name;
  if (auto named = check_container_name(request.names.front()); !named) return named;
  auto blueprint = draw_blueprint(call.lab, group, request, call.gpu_source());
  if (!blueprint) return fail(blueprint.error());
  Claim claim{.token = random_text(kTokenLength),
              .group = group.name,
              .name = request.names.front(),
              .made_by = call.caller.name,
              .shares = blueprint->shares,
              .folders = folders_in(blueprint->reach),
              .desktop = blueprint->resolution,
              .restarts = blueprint->restarts};

  // All that can be refused without the image comes before the pull, which can take many minutes.
  if (const auto roster = take_roll(call); !roster) return fail(roster.error());
  Lab trial = call.lab;
  if (auto added = add_claim(trial, claim); !added) return added;
  Reach least = blueprint->reach;
  if (claim.desktop && least.ports.empty()) least.ports = {{.host_ip = "127.0.0.1", .port = 5901}};
  if (auto assigned = assign_ports(trial, group, least.ports, is_free_on_host); !assigned) return assigned;
  if (const auto checked = check_folders(call, group, claim.folders); !checked) return fail(checked.error());
  const auto image = fetch_image(call, blueprint->image);
  if (!image) return fail(image.error());
  if (claim.desktop) add_desktop_ports(image->exposed_ports, blueprint->reach);
  if (auto staked = stake_claim(call, claim, *blueprint); !staked) return staked;

  if (request.dry_run) {
    call.say("create", "Created", describe(call, claim, blueprint->reach));
    return {};
  }
  const auto target = build(call, group, claim, creation_of(call, claim, *blueprint, *image));
  if (!target) return fail(target.error());
  call.say("create", "Created", describe(call, claim, blueprint->reach));
  if (claim.desktop) call.answer.desktop = desktop_of(*target);
  if (request.order.no_start) return {};
  return start_claimed(call, *target).map([&] { call.say("start", "Started", claim.name); });
}

}  // namespace gpuward::lab
