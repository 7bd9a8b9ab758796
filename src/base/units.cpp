#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuward {

std::string figure_text(std::optional<double> value, std::string_view unit) {
  constexpr double kMostDecimals = 4;
  if (!value) return "";
  const double decimals =
      *value == 0 ? 0 : std::clamp(2 - std::floor(std::log10(std::abs(*value))), 0.0, kMostDecimals);
  return fmt::format("{:.{}f}{}{}", *value, static_cast<int>(decimals), unit.empty() ? "" : " ", unit);
}

std::string percent_text(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "";
}

std::string bytes_text(std::optional<double> bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  if (!bytes) return "";
  std::size_t unit = 0;
  for (; *bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) *bytes /= 1024;
  return figure_text(unit == 0 ? std::round(*bytes) : *bytes, kUnits.at(unit));
}

std::string mib_text(std::optional<double> mib) {
  return mib ? bytes_text(*mib * (1 << 20)) : "";
}

std::string rate_text(std::optional<double> bytes_per_s) {
  return bytes_per_s ? bytes_text(bytes_per_s) + "/s" : "";
}

std::string energy_text(std::optional<double> joules) {
  if (!joules) return "";
  const double watt_hours = *joules / 3600;
  return watt_hours < 1000 ? figure_text(watt_hours, "Wh") : figure_text(watt_hours / 1000, "kWh");
}

}  // namespace gpuward
