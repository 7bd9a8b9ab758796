#pragma once

#include "model/lab_messages.h"
#include "views/style.h"

namespace gpuward::lab {

// Without its warnings and its denial, which are for standard error.
std::string render_lab_text(const Answer& answer, Verb verb, const Style& style);
std::string render_lab_json(const Answer& answer, const Request& request);

}  // namespace gpuward::lab
