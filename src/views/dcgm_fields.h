#pragma once

#include <span>
#include <string_view>

#include "model/status.h"

namespace gpuward {

// What one of dcgm-exporter's series is about: a GPU, or one of its instances.
struct DcgmEntity {
  const AgentStatus& status;
  const Gpu& gpu;
  const Telemetry& telemetry;
  const MigDevice* instance;
  const CodeCount* xid;  // the latest, for as long as it matters
  bool is_fresh;
};

struct DcgmField {
  std::string_view names;  // after "DCGM_FI_"; aliases are separated by '|'
  std::string_view type;
  bool is_default;
  std::string_view help;
  Decimal (*value)(const DcgmEntity&);
  Text (*text)(const DcgmEntity&) = nullptr;
};

std::span<const DcgmField> dcgm_fields();
const DcgmField* find_dcgm_field(std::string_view full_name);

}  // namespace gpuward
