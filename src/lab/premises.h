#pragma once

#include "tenancy/audit.h"

// Reads what `lab audit` judges.

namespace gpuward::lab {

// With no files, /etc/sudoers under `root`. Includes are followed.
Premises read_sudoers(const std::string& root, const std::vector<std::string>& files);

struct HostPlaces {
  std::string root;
  std::string state_dir;
  Text docker_socket;
};

// All the rest but the GPUs.
void add_host(Premises& premises, const HostPlaces& places);

}  // namespace gpuward::lab
