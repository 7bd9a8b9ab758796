#pragma once

#include "tenancy/admission.h"
#include "tenancy/images.h"

// From what a PI typed to the container that is to be made.

namespace gpuward::lab {

constexpr std::string_view kPasswordVariable = "VNC_PW";
constexpr std::int64_t kDesktopsHttpPort = 80;  // where some images have noVNC

struct Blueprint {
  ImageName image;
  Reach reach;  // with UUIDs for its GPUs, and the group's name before those of its volumes
  std::vector<Share> shares;
  std::int64_t shm_bytes = 0;
  bool restarts = false;
  Text resolution;  // of a desktop
};

// Everything that can be decided without the image. Ports may still lack a number on the host.
Ruling<Blueprint> draw_blueprint(const Lab& lab, const Group& group, const Request& request, const GpuSource& gpus);

// Those of a desktop image's ports that serve VNC, plain or in a browser.
bool is_vnc_port(std::int64_t port);
bool is_browser_port(std::int64_t port);
void add_desktop_ports(const std::vector<std::int64_t>& exposed, Reach& reach);

// Gives each port that lacks one the first of the group's that no container has, and that `is_free` on the host.
Ruling<void> assign_ports(const Lab& lab, const Group& group, std::vector<PublishedPort>& ports,
                          const std::function<bool(const PublishedPort&)>& is_free);

// With the image's own requests for devices undone, and a desktop's settings if there is a password.
std::vector<std::string> environment_for(const Blueprint& blueprint, std::vector<std::string> asked,
                                         const std::vector<std::string>& of_the_image, const Text& password);

Ruling<void> check_process(const Process& process);

}  // namespace gpuward::lab
