#include <exception>

#include "cli/command.h"
#include "cli/console.h"

int main(int argc, char** argv) {
  try {
    return gpuward::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    // Such as running out of memory. A scheduler must hear "unknown", and never a verdict.
    gpuward::print_error(error.what());
    return gpuward::kExitUnknown;
  }
}
