#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.h"
#include "mig/profile.h"

// The GPUs that have MIG, for when there is no driver to ask.

namespace gpuward::mig {

struct Model {
  enum class Family { seven_slices, a30, rtx_pro };

  std::uint16_t pci_device = 0;
  std::string_view name;  // as the driver gives it
  std::string_view also;  // further words by which people know it
  Family family = Family::seven_slices;
  std::array<int, 4> gb{};  // in the names of the profiles that have 1, 2, 4 and 8 slices of memory
  bool is_usual = false;    // the one that is meant, where a name fits several

  [[nodiscard]] Geometry geometry() const;
  [[nodiscard]] int whole_gb() const;
  [[nodiscard]] std::uint32_t pci_id() const;  // device and vendor, as NVML and mig-parted write them
};

std::span<const Model> models();

// By the driver's name, the label nvidia.com/gpu.product, or a short form such as "a100-80gb". The memory of the whole
// GPU decides between models of one name. An error says what to write.
Result<const Model*> find_model(std::string_view name, Number memory_mib = std::nullopt);

// Null if it is not in the table.
const Model* model_with_id(std::uint32_t pci_id, Number memory_mib = std::nullopt);

}  // namespace gpuward::mig
