#pragma once

#include "remedy/scheduler.h"
#include "slurm/tools.h"

namespace gpuward {

class SlurmScheduler : public Scheduler {
 public:
  explicit SlurmScheduler(SlurmTools tools) : tools_(std::move(tools)) {}

  Result<NodeState> read_node(const std::string& name) override;
  Result<std::vector<NodeState>> read_fleet() override;
  Result<std::vector<NodeState>> select(const std::string& labels) override;
  Result<Admission> ask_cap(NodeState& node, const RemedyPolicy& limits, double now) override;
  Result<Remaining> clear_out(const NodeState& node, const Clearing& how) override;
  Result<Number> daemon_started_at(const std::string& name) override;
  Result<void> drain(const std::string& name, const Mark& mark) override;
  Result<void> relabel(const std::string& name, const Mark& mark) override;
  Result<void> resume(const NodeState& node) override;
  Result<void> reboot(const std::string& name) override;
  Result<bool> is_frozen() override;
  Result<void> set_frozen(bool frozen) override;

 private:
  Result<void> scontrol(std::vector<std::string> arguments);

  SlurmTools tools_;
};

// The output of sinfo in the format that SlurmScheduler asks for.
std::vector<NodeState> parse_node_states(std::string_view output);

}  // namespace gpuward
