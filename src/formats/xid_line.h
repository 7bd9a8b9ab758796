#pragma once

#include <optional>
#include <string_view>

#include "model/event.h"

// Each fills in the signature, and the process and site where the line has them.

namespace gpuward {

// "Xid (PCI:0000:9b:00): 119, pid=2024380, name=nvidia-smi, Timeout after ..."
std::optional<Occurrence> parse_xid(std::string_view text);

// "SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error (First)"
std::optional<Occurrence> parse_sxid(std::string_view text);

}  // namespace gpuward
