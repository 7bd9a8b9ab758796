#pragma once

#include <string_view>

#include "base/result.h"
#include "views/style.h"

namespace gpuward {

// Writes a result to standard output, and returns `status`, or "unknown" if the result was lost.
int print_result(std::string_view text, int status);

// "gpuward: message" on standard error.
void print_error(std::string_view message);

// Prints the error, and returns the exit status for it.
int usage_error(std::string_view message);

// The same for what could not be read or done.
int print_failure(const Error& error);

// Colour only on a terminal, and not if NO_COLOR is set.
Style stdout_style();

}  // namespace gpuward
