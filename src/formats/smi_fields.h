#pragma once

#include <string_view>

#include "model/snapshot.h"

// One table of fields serves nvidia-smi's XML, -q and CSV outputs. A path is the lower-case chain of names below the
// GPU, joined by '/'; a CSV column is a path of one name.

namespace gpuward {

bool is_smi_field(std::string_view path);

// Stores a value, or notes that the GPU failed to give it. Paths that gpuward has no use for are passed over.
void store_smi_field(Gpu& gpu, std::string_view path, std::string_view value);

// The same for the fields above the GPUs: time, driver version and count. False for any other.
bool store_smi_header(Snapshot& node, std::string_view name, std::string_view value);

// Whether the value says that the GPU is lost or needs a reset, which is then noted on it.
bool note_smi_trouble(Gpu& gpu, std::string_view value);

// -q and XML give no index. A GPU's position is its index only in a listing of them all.
void number_gpus_if_complete(Snapshot& node);

}  // namespace gpuward
