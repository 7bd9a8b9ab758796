#pragma once

#include <optional>
#include <string>

// Quantities as people read them. Each gives nothing for an absent one.

namespace gpuward {

std::string percent_text(std::optional<double> share);  // "37%"
std::string bytes_text(std::optional<double> bytes);    // "1.5 GiB"
std::string mib_text(std::optional<double> mib);
std::string rate_text(std::optional<double> bytes_per_s);  // "1.5 GiB/s"
std::string energy_text(std::optional<double> joules);     // "12.3 Wh", "4.56 kWh"

// With three significant digits, or as a whole number: "0.00417", "12.3", "4567".
std::string figure_text(std::optional<double> value, std::string_view unit = "");

}  // namespace gpuward
