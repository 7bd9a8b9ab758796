#pragma once

#include <string>

#include "model/kubectl_plan.h"
#include "model/report.h"
#include "views/style.h"

namespace gpuward {

// A shell script, with all else in comments.
std::string render_script(const KubectlPlan& plan);
// Only the objects that it creates, for kubectl apply.
std::string render_manifests(const KubectlPlan& plan);
std::string render_json(const KubectlPlan& plan);

// The report's one entry is the cluster.
std::string render_cluster_lint_text(const Report& report, const Style& style);

}  // namespace gpuward
