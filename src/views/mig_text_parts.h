#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mig/report.h"
#include "views/style.h"

// What the text of `mig show` and that of a plan share.

namespace gpuward::mig::text_parts {

// Unlike Style::labelled, it keeps spaces and never wraps.
std::string row(std::string_view label, std::string_view text, const Style& style);

std::string rows(std::string_view label, const std::vector<std::string>& texts, const Style& style);

// "|1g.10gb|.......|    2g.20gb    |", to the scale of the memory.
std::string picture(const Geometry& geometry, const Layout& layout);

std::string present_text(const GpuState& state);

std::string room_row(const Geometry& geometry, const Layout& layout, const Style& style);

// GPUs about which there is the same to say share a heading.
std::string grouped(const Report& report, const Style& style, const std::function<std::string(const GpuPlan&)>& body);

std::string indented(std::string_view text, std::size_t depth = 2);

std::string schedulers_text(const Report& report, const Style& style);

std::string notes_text(const Report& report);

}  // namespace gpuward::mig::text_parts
