// nvmlDeviceGetFieldValues. The ids are written out here, apart from the product's, so that a wrong one there shows.

#include <fmt/core.h>

#include <cstring>
#include <span>

#include "nvml/entry.h"

namespace stand_in {
namespace {

using Reading = std::optional<double>;

Reading link_field(unsigned gpu, unsigned link, unsigned id) {
  const auto state = link_state(gpu, link);
  const auto counter = [&](const char* name) { return number(gpu, fmt::format("links/{}/{}", link, name)); };
  if (!state || (id != 165 && flag(gpu, "nvlink5") != (id > 200))) return std::nullopt;
  if (id == 165) return *state;
  return counter(id == 161 ? "replays" : id == 162 || id == 215 ? "recoveries" : "crc_errors");
}

// R575 has the slowdown times at 251. Other branches answer those ids too, with power-smoothing values.
Reading slowdown_time(unsigned gpu, unsigned id, int branch) {
  constexpr std::array kKeys{"software_thermal_s", "hardware_thermal_s", "power_brake_s"};
  const unsigned first = branch == 575 ? 251 : 269;
  if (branch >= 575 && id >= first && id < first + 3) return number(gpu, kKeys.at(id - first)) * 1e9;
  return id < 269 && branch >= 570 ? Reading(9e14) : std::nullopt;
}

Reading field_value(unsigned gpu, const FieldValue& field) {
  const int branch = std::stoi(driver_version());
  switch (field.id) {
    case 29:
      return find_number(gpu, "pages_retired_corrected");
    case 30:
      return find_number(gpu, "pages_retired_uncorrected");
    case 38:
    case 45:
      return 0;
    case 74:
    case 75:
    case 76:
    case 77:
    case 78:
    case 79:
      return number(gpu, field.id == 74 ? "power_violation_s" : "other_violation_s") * 1e9;
    case 138:
    case 139:
      return number(gpu, "nvlink_mib_per_s") * 1024 * seconds_running();
    case 82:
      return number(gpu, "memory_temperature", 40);
    case 91:
      return number(gpu, "nvlinks", 18);
    case 161:
    case 162:
    case 163:
    case 165:
    case 208:
    case 215:
      return branch >= 525 ? link_field(gpu, field.scope, field.id) : std::nullopt;
    case 226:
    case 227:
      return branch >= 560 ? Reading(number(gpu, "recovery_action") == (field.id == 226 ? 1 : 4) ? 1 : 0)
                           : std::nullopt;
    case 230:
      return branch >= 565 ? Reading(number(gpu, "recovery_action")) : std::nullopt;
    case 251:
    case 252:
    case 253:
    case 269:
    case 270:
    case 271:
      return slowdown_time(gpu, field.id, branch);
    default:
      return std::nullopt;
  }
}

}  // namespace

extern "C" Status nvmlDeviceGetFieldValues(Device device, int count, FieldValue* fields) {
  return answer(__func__, device, [&](unsigned gpu) {
    for (FieldValue& field : std::span(fields, count)) {
      const Reading value = field_value(gpu, field);
      const auto whole = static_cast<std::uint64_t>(value.value_or(0));
      field.status = value ? Status::success : Status::not_supported;
      field.type = ValueType::u64;
      std::memcpy(field.value.data(), &whole, sizeof whole);
    }
  });
}

}  // namespace stand_in
