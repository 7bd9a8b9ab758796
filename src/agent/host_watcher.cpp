#include "agent/host_watcher.h"

#include "codec/wire.h"
#include "model/merge.h"
#include "sources/host_probe.h"

namespace gpuward {

HostWatcher::HostWatcher(EventLoop& loop, std::string root, std::function<void()> on_probe)
    : root_(std::move(root)), on_probe_(std::move(on_probe)), job_(loop), timer_(loop, [this] { probe(); }) {}

void HostWatcher::configure(Seconds interval, Seconds timeout) {
  interval_ = interval;
  timeout_ = timeout;
  timer_.start(Seconds(0));
}

void HostWatcher::probe_soon() {
  timer_.start_by(Seconds(std::max(probed_at_ + 1 - steady_seconds(), 0.0)));
}

void HostWatcher::set_paused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  host_ = {};
  timer_.start(Seconds(0));
}

void HostWatcher::probe() {
  timer_.start(interval_);
  if (job_.is_busy() || paused_) return;
  probed_at_ = steady_seconds();
  const auto work = [this](const LineSink& send) {
    probe_host(root_, deadline_in(timeout_ / 2), [&](const Snapshot& so_far) { send(wire::encode(so_far)); });
  };
  job_.start(Child::fork(work), timeout_, [this](const Result<Job::End>& end) {
    const auto host = end.and_then([](const Job::End& ended) { return wire::decode<Snapshot>(ended.last_line); });
    const std::string why = end ? "reading /sys and /proc " + end->how.describe() : end.error().message;
    host_ = host.value_or(Snapshot{.unchecked = {{"pci-bus", why}, {"infiniband", why}}});
    results_from_ = probed_at_;
    on_probe_();
  });
}

void HostWatcher::add_to(Snapshot& node) const {
  if (!paused_) merge_node(node, host_, Prefer::existing);
}

}  // namespace gpuward
