#pragma once

#include "rules/node_view.h"

// One function for each family of rules. judge.cpp runs them in this order, causes before symptoms.

namespace gpuward {

void judge_logs(const NodeView& view, Findings& findings);
void judge_earlier_boots(const NodeView& view, Findings& findings);
void judge_driver(const NodeView& view, Findings& findings);
void judge_presence(const NodeView& view, Findings& findings);
void judge_memory(const NodeView& view, Findings& findings);
void judge_fabric(const NodeView& view, Findings& findings);
void judge_recovery_actions(const NodeView& view, Findings& findings);
void judge_nvlinks(const NodeView& view, Findings& findings);
void judge_pcie(const NodeView& view, Findings& findings);
void judge_throttling(const NodeView& view, Findings& findings);
void judge_infiniband(const NodeView& view, Findings& findings);
void judge_leftovers(const NodeView& view, Findings& findings);
void judge_test_record(const NodeView& view, Findings& findings);
void judge_dcgm(const NodeView& view, Findings& findings);
void judge_nccl(const NodeView& view, Findings& findings);

// A trickle of corrected PCIe errors is normal. This many, in the log or the counters, is worth a look.
constexpr std::int64_t kManyCorrectedPcieErrors = 100;

}  // namespace gpuward
