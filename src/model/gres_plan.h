#pragma once

#include <string>
#include <vector>

#include "model/evidence.h"
#include "model/gpu.h"

namespace gpuward {

// A node's gres.conf, and its line in slurm.conf.
struct GresPlan {
  struct Record {
    std::string line;
    Text type;
    std::vector<std::string> files;
    Text cores;
    Text links;
    Text uuid;
    std::optional<PciAddress> pci;
  };

  Text nodes;
  Text autodetect;  // the line that leaves the GPUs to Slurm, where they cannot be listed
  std::vector<Record> records;
  std::string gres;  // "gpu:a100:4"
  std::string node_line;
  std::vector<std::string> notes;
  std::vector<Unchecked> left_out;
};

}  // namespace gpuward
