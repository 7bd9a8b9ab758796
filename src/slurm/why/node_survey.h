#pragma once

#include <string>
#include <vector>

#include "slurm/why/probes.h"
#include "slurm/why/request.h"

namespace gpuward::why_job {

// How far a node gets towards taking the job, from worst to best.
enum class Fit { unfit, out_of_service, reserved, busy, free };

struct Candidate {
  const Node* node = nullptr;
  Fit fit = Fit::free;
  bool is_required = false;
  bool is_reserved = false;
  std::string why;  // "has 4 GPUs, not 8", "has 1 of 4 GPUs free"
  const std::pair<const std::string, Reservation>* reservation = nullptr;  // if it is known
};

// The nodes that a job may use in one partition. What is not known of a node is taken to be in the job's favour.
struct NodeSurvey {
  NodeSurvey(const Inquiry& inquiry, const Place& place);

  // Whether the nodes that get at least this far can take the job together. If not, `lack` may say of what.
  [[nodiscard]] bool suffices(Fit least, std::string* lack = nullptr) const;

  // Those that got exactly this far; only the required ones, if any of those did.
  [[nodiscard]] std::vector<const Candidate*> stopped_at(Fit fit) const;

  const Job& job;
  Request request;
  std::vector<Candidate> candidates;
  std::vector<std::string> unseen;  // may be used, but have no record
  std::vector<std::string> barred;  // required, but outside the partition or the reservation, or excluded
  bool is_complete = false;         // no other node could be used
  bool is_pinned = false;           // the job names all its nodes
  bool gres_use_unknown = false;
};

// Fills in the fit of a node by itself, and says why.
void judge_node(const Job& job, const Request& request, const Partition* partition, Candidate& candidate);

}  // namespace gpuward::why_job
