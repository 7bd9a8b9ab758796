#include "agent/life_cycle/node_watcher.h"

#include <unistd.h>

#include <cmath>

#include "base/journal.h"

namespace gpuward {

NodeWatcher::NodeWatcher(EventLoop& loop, Site site, Handler on_change)
    : site_(std::move(site)), on_change_(std::move(on_change)), job_(loop), timer_(loop, [this] { watch(); }) {}

void NodeWatcher::restart() {
  job_.abandon();
  timer_.start(Seconds(0));
}

void NodeWatcher::watch() {
  if (!site_.is_on_kubernetes()) return;
  if (job_.is_busy()) return timer_.start(Seconds(0.1));
  // Also how long a connection that died in silence goes unnoticed. Nodes that started together should not stay so.
  const Seconds length{120 + 120 * std::fmod(steady_seconds() * 1000, 1.0)};
  const auto await = [&](const LineSink& send) {
    const auto digest = k8s::await_change(site_.kubernetes_access(), site_.node_name(), known_, length);
    send(digest ? digest->line : digest.error().message);
    if (!digest) ::_exit(1);
  };
  job_.start(Child::fork(await), length + Seconds(180), [this](const Result<Job::End>& end) { end_watch(end); });
}

void NodeWatcher::end_watch(const Result<Job::End>& end) {
  constexpr int kLongestPauseExponent = 5;
  if (!end || !end->how.succeeded()) {
    const std::string problem = !end                     ? end.error().message
                                : end->last_line.empty() ? end->how.describe()
                                                         : end->last_line;
    if (std::exchange(problem_, problem) != problem) journal("cannot follow this node in Kubernetes: {}", problem);
    return timer_.start(Seconds(std::ldexp(0.5, std::min(failures_++, kLongestPauseExponent))));
  }
  failures_ = 0;
  problem_.clear();
  const bool has_changed = std::exchange(known_.line, end->last_line) != end->last_line;
  timer_.start(Seconds(has_changed ? 0.1 : 1));
  if (has_changed) on_change_(known_.outside_work());
}

}  // namespace gpuward
