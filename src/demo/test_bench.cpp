#include "demo/test_bench.h"

#include <algorithm>

namespace gpuward::demo {
namespace {

Decimal usual_speed(TestKind kind, const GpuModel& model) {
  const double pcie = model.pcie_generation == 5 ? 52 : 25;
  switch (kind) {
    case TestKind::memory_bandwidth:
      return model.memory_gb_per_s;
    case TestKind::host_to_device:
    case TestKind::device_to_host:
      return pcie;
    case TestKind::peer_copy:
      return std::max(pcie, 21.0 * static_cast<double>(model.nvlinks));
    case TestKind::fp32:
    case TestKind::fp64_tensor:
      return model.tensor_tflops / 15;
    case TestKind::fp64:
      return model.tensor_tflops / 30;
    case TestKind::fp16_tensor:
      return model.tensor_tflops;
    default:
      return std::nullopt;
  }
}

TestDevice device_of(const Board& board) {
  return {.gpu = *board.gpu.uuid, .index = board.gpu.index};
}

void show_ailments(const Board& board, TestResult& result) {
  if (board.gpu.trouble) {
    result.end = TestEnd::not_run;
    result.detail = "GPU is lost";
    result.speed.reset();
  } else if (board.has_bad_memory && result.kind == TestKind::memory) {
    result.end = TestEnd::wrong_data;
    result.detail = "1 word wrong in the moving inversions pattern, in bit 17, at address 0x7f02eebc4100";
    result.evidence = {
        "address 0x7f02eebc4100 (offset 0x2eebc4100): expected 0x5555555555555555, read 0x5555555555575555"};
  } else if (board.is_overheating && result.speed &&
             traits_of(result.kind).subject == TestTraits::Subject::arithmetic) {
    *result.speed *= 0.74;
  }
}

}  // namespace

std::vector<TestResult> run_tests(const Hardware& hardware, std::int64_t level, double seconds) {
  const GpuModel& model = hardware.model();
  const std::vector<Board>& boards = hardware.boards;
  Dice dice(hardware.host() + hardware.boot_id());
  std::vector<TestResult> results;
  for (std::size_t number = 0; number < names_of(TestKind{}).size(); ++number) {
    const auto kind = static_cast<TestKind>(number);
    if (traits_of(kind).level > level) continue;
    for (std::size_t gpu = 0; gpu < boards.size(); ++gpu) {
      TestResult& result = results.emplace_back(TestResult{.kind = kind,
                                                           .device = device_of(boards[gpu]),
                                                           .end = TestEnd::passed,
                                                           .model = std::string(model.name),
                                                           .setting = std::string(model.name)});
      if (kind == TestKind::peer_copy) result.peer = device_of(boards[(gpu + 1) % boards.size()]);
      if (kind == TestKind::memory) result.bytes = (model.memory_mib - 1024) << 20;
      if (const Decimal speed = usual_speed(kind, model)) result.speed = dice.around(*speed, 0.01);
      show_ailments(boards[gpu], result);
    }
  }
  for (TestResult& result : results) result.seconds = seconds * kGpusPerNode / static_cast<double>(results.size());
  return results;
}

}  // namespace gpuward::demo
