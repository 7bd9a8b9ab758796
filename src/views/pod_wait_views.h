#pragma once

#include <string>

#include "model/pod_answer.h"
#include "views/style.h"

namespace gpuward {

std::string render_text(const PodAnswer& answer, const Style& style);
std::string render_json(const PodAnswer& answer);

}  // namespace gpuward
