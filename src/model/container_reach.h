#pragma once

#include <string>
#include <vector>

#include "model/gpu.h"

namespace gpuward::lab {

struct Mount {
  bool is_volume = false;
  std::string source;  // a path of the host's, or a volume's name; empty for a volume that has yet to get one
  std::string target;
  bool read_only = false;
};

struct PublishedPort {
  std::string host_ip;  // empty for every address
  Number host_port;     // nothing for whichever is free
  std::int64_t port = 0;
  std::string protocol = "tcp";
};

// What a container can touch outside itself: as a PI asks for it, or as Docker says that it is.
struct Reach {
  std::vector<std::string> gpu_names;  // indexes, UUIDs, or "all"
  std::vector<std::int64_t> gpu_minors;
  std::vector<Mount> mounts;
  std::vector<PublishedPort> ports;
  std::vector<std::string> networks;
  std::vector<std::string> escapes;  // from its isolation, each as an option of docker run

  // NVIDIA_VISIBLE_DEVICES and its kin, where they would have a say under NVIDIA's runtime.
  std::vector<std::string> gpu_names_by_variable;
  bool variable_is_the_images = false;
};

// A container as Docker describes it.
struct Inspection {
  std::string id;
  std::string name;
  std::string image_id;
  std::string user;
  std::string runtime;
  std::int64_t pid = 0;
  bool is_running = false;
  bool has_tty = false;
  bool has_stdin = false;
  bool stdin_ends = false;  // when whoever is attached ends it
  bool has_restart_policy = false;
  bool restarts = false;  // whatever its exit status
  bool removes_itself = false;
  bool can_make_devices = false;
  bool is_in_a_pod = false;
  std::vector<std::string> environment;
  std::vector<std::int64_t> exposed_ports;
  Reach reach;
};

}  // namespace gpuward::lab
