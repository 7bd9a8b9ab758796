#pragma once

#include "kubernetes/survey/site.h"
#include "model/report.h"

namespace gpuward::k8s::setup {

struct LintOptions {
  bool must_survive_node_loss = false;  // every GPU workload must, with all its pods
};

// The report has one entry, for the cluster. Without nodes, its verdict is at best unknown.
Report lint(const Site& site, const LintOptions& options);

}  // namespace gpuward::k8s::setup
