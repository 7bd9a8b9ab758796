#pragma once

#include <string>

#include "model/wait_answer.h"
#include "views/style.h"

namespace gpuward {

std::string render_text(const WaitAnswer& answer, const Style& style);
std::string render_json(const WaitAnswer& answer);

}  // namespace gpuward
