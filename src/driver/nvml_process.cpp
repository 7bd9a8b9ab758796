#include "driver/nvml_process.h"

#include "codec/wire.h"
#include "driver/nvml_worker.h"

namespace gpuward {

Result<NvmlProcess> NvmlProcess::start(const WorkerPlan& plan) {
  auto traces = share_with_children<WorkerTraces>();
  if (!traces) return fail(traces.error());
  auto child = Child::fork([&](const LineSink& send) {
    nvml::run_worker(plan, **traces, [&](const WorkerMessage& message) { send(wire::encode(message)); });
  });
  if (!child) return fail(child.error());
  return NvmlProcess(std::move(*traces), std::move(*child));
}

std::optional<WorkerMessage> NvmlProcess::parse(std::string_view line) {
  auto message = wire::decode<WorkerMessage>(line);
  return message ? std::optional(std::move(*message)) : std::nullopt;
}

Number NvmlProcess::crashed_gpu() const {
  const int gpu = traces_->crashed_gpu;
  return gpu < 0 ? Number() : gpu;
}

const char* NvmlProcess::last_call(Number gpu) const {
  const char* call = gpu ? traces_->gpu_calls.at(*gpu).load() : traces_->node_call.load();
  return call != nullptr ? call : "start-up";
}

std::string NvmlProcess::describe_hang(Number gpu, Seconds waited) const {
  return fmt::format("{} had not returned after {}", last_call(gpu), format_duration(waited));
}

std::string NvmlProcess::describe_end(Number gpu, const ChildEnd& end) const {
  return fmt::format("the process {} in {}", end.describe(), last_call(gpu));
}

}  // namespace gpuward
