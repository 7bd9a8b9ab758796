#pragma once

#include <functional>

#include "agent/job.h"
#include "agent/life_cycle/site.h"
#include "kubernetes/loop/node_watch.h"

namespace gpuward {

// Keeps a watch on this node's object in Kubernetes, in a child process. The GPU Operator unloads the driver within
// seconds of saying so, which is too soon for the life cycle's polls.
class NodeWatcher {
 public:
  using Handler = std::function<void(const Text& outside_work)>;

  NodeWatcher(EventLoop& loop, Site site, Handler on_change);

  void restart();  // with the configuration as it is now

 private:
  void watch();
  void end_watch(const Result<Job::End>& end);

  Site site_;
  Handler on_change_;
  Job job_;
  Timer timer_;
  k8s::NodeDigest known_;
  std::string problem_;
  int failures_ = 0;  // in a row
};

}  // namespace gpuward
