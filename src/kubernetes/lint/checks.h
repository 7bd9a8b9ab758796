#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "base/text.h"
#include "kubernetes/operator_chain.h"
#include "kubernetes/survey/changes.h"
#include "rules/lint_log.h"

namespace gpuward::k8s::setup {

// The pod that shows a broken link, with what the kubelet says of it.
std::vector<Evidence> evidence_of(const BrokenLink& link);

void check_offers(const Survey& survey, LintLog& log);
void check_labels(const Survey& survey, LintLog& log);
void check_requests(const Survey& survey, LintLog& log);
void check_pools(const Survey& survey, LintLog& log);
void check_mig(const Survey& survey, LintLog& log);
void check_plugin_configs(const Survey& survey, LintLog& log);
void check_priority(const Survey& survey, LintLog& log);
void check_node_loss(const Survey& survey, bool must_survive, LintLog& log);
void check_licences(const Survey& survey, LintLog& log);
void check_runai(const Survey& survey, LintLog& log);

}  // namespace gpuward::k8s::setup
