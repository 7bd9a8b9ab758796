#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/evidence.h"
#include "model/peers.h"
#include "sources/byte_source.h"

namespace gpuward {

struct PeerInput {
  std::vector<PeerGpu> gpus;          // by node and index
  std::vector<Unchecked> unreadable;  // file or place, and cause
};

// Every look in dcgm-exporter's scrapes and nvidia-smi's outputs. Paths are files, folders, archives or "-".
PeerInput read_peer_files(std::span<const std::string> paths);
PeerInput read_peer_stream(ByteSource& source, const std::string& name);

}  // namespace gpuward
