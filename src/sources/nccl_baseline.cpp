#include "sources/nccl_baseline.h"

#include "base/text.h"
#include "sources/saved_files.h"

namespace gpuward {

Result<NcclBaseline> read_nccl_baseline(const std::string& argument) {
  std::string_view unit = argument;
  if (const Decimal figure = take_decimal(unit); figure && (unit.empty() || trim(unit) == "GB/s")) {
    if (*figure <= 0) return fail("a bus bandwidth must be above 0 GB/s");
    return NcclBaseline{.busbw = figure};
  }

  SavedInput input;
  read_path(argument, input);
  NcclBaseline baseline{.runs = tool_reports_in(input).nccl};
  std::erase_if(baseline.runs, [](const NcclRun& run) {
    return run.completion != Completion::complete || run.wrong > 0 || run.sizes.empty();
  });
  if (!baseline.runs.empty()) return baseline;
  if (input.unreadable.empty())
    return fail("{} holds no nccl-tests run that completed without wrong results", argument);
  return fail("give a number in GB/s, or the output of a good nccl-tests run; {}: {}", input.unreadable.front().what,
              input.unreadable.front().why);
}

}  // namespace gpuward
