// Any bytes, as mig-parted's config and as slices on the command line, through the planner, the writer and the views.

#include <cstdint>
#include <cstdlib>

#include "formats/mig_parted.h"
#include "views/mig_views.h"

namespace {

using namespace gpuward::mig;  // NOLINT(google-build-using-namespace)

void plan(const Goal& goal, std::size_t seed) {
  const Report report{{plan_gpu(state_of(models()[seed % models().size()], 0), goal)}};
  for (const Devices& devices : report.gpus.front().closest) {
    if (!fits(report.gpus.front().state.geometry, devices)) std::abort();
  }
  if ((render_plan_text(report, true, {}) + render_json(report)).find('\x1b') != std::string::npos) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (const auto goal = parse_goal({&text, 1})) plan(*goal, size);
  if (const auto configs = parse_parted_configs(text)) {
    static_cast<void>(write_config_map(configs->front()));
    plan(configs->back().entries.back().goal, size);
  }
  return 0;
}
