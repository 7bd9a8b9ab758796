#pragma once

#include <string>
#include <vector>

#include "kubernetes/kubelet/pod_evidence.h"
#include "model/census.h"

namespace gpuward::kubelet {

struct PodTally {
  News news;  // only what has changed
  std::vector<WorkloadRef> running;

  // What the API server could add.
  std::vector<std::string> subjects;  // the pods on GPUs, in words that change when one is replaced
  bool has_endings = false;
  bool needs_slices = false;
};

// Sets what the node shows against the ledger's records of pods, among them those that have just ended. Pure.
//
// A pod ends only once the kubelet no longer has it and the node shows no life in it, since a kubelet that has just
// started lists too few.
PodTally tally_pods(const PodEvidence& evidence, const std::vector<Gpu>& gpus,
                    const std::vector<const JobRecord*>& records);

}  // namespace gpuward::kubelet
