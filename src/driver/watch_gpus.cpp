#include "driver/watch_gpus.h"

#include <poll.h>

#include "driver/nvml_process.h"

namespace gpuward {

Result<void> watch_gpus(Seconds interval, Seconds span, Seconds timeout,
                        const std::function<void(const Gpu&)>& on_sample) {
  auto process = NvmlProcess::start({.interval = interval});
  if (!process) return fail(process.error());
  Deadline deadline = deadline_in(timeout);
  bool has_answered = false;
  Text refusal;
  const auto take = [&](std::string_view line) {
    const auto message = NvmlProcess::parse(line);
    if (!message) return;
    if (const auto& node = message->driver; node && node->driver_access && node->gpu_count.value_or(0) == 0)
      refusal = node->driver_access->evidence.text;
    if (!message->readings || !message->readings->answered()) return;
    if (!std::exchange(has_answered, true)) deadline = deadline_in(span);
    on_sample(*message->readings);
  };

  Child& child = process->child();
  while (time_left(deadline) > Seconds(0)) {
    pollfd output{.fd = child.output(), .events = POLLIN};
    constexpr int kWaitMs = 50;
    if (::poll(&output, 1, kWaitMs) > 0 && !child.read_lines(take)) break;
  }
  if (has_answered) return {};
  return fail("{}", refusal.value_or("no GPU answered; gpuward check says why"));
}

}  // namespace gpuward
