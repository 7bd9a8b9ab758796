#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The scenario that drives the stand-in libraries: the JSON file named by GPUWARD_SCENARIO, read again whenever it
// changes. README.md beside this file lists its keys.

namespace stand_in {

// Stands for the node where a GPU's index is asked for.
constexpr unsigned kNode = ~0U;

// Each looks under the GPU's own entry, then "all", then the top level. A nested key is "errors/nvmlInit_v2".
std::optional<double> find_number(unsigned gpu, std::string_view key);
std::optional<std::string> find_text(unsigned gpu, std::string_view key);

inline double number(unsigned gpu, std::string_view key, double otherwise = 0) {
  return find_number(gpu, key).value_or(otherwise);
}
inline bool flag(unsigned gpu, std::string_view key, bool otherwise = false) {
  return number(gpu, key, otherwise ? 1 : 0) != 0;
}

// Beside the scenario, and laid over it: what calls have changed. Empty without a scenario.
std::string changes_file();

// True if the scenario will never change, so that looking for changes adds nothing to a benchmark.
bool is_fixed();

// Applies "errors": returns the status that `call` must fail with, or 0. It may also hang, until the scenario stops
// saying so, or crash. Every entry point starts here.
int enter(unsigned gpu, std::string_view call);

unsigned gpu_count();
std::string gpu_name(unsigned gpu);
std::string gpu_uuid(unsigned gpu);
std::string mig_uuid(unsigned gpu, unsigned slot);  // slots count from 1
bool has_mig_on(unsigned gpu);
unsigned gpu_bus(unsigned gpu);

}  // namespace stand_in
