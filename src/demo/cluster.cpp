#include "demo/cluster.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace gpuward::demo {
namespace {

struct Rack {
  std::string_view partition;
  std::size_t nodes;
  const GpuModel* model;
};
constexpr auto kRacks = std::to_array<Rack>({{"h100", 24, &kH100}, {"a100", 10, &kA100}, {"l40s", 4, &kL40S}});

// Each lab server has two of these.
struct Group {
  std::string_view name;
  std::string_view pi;
  std::array<std::string_view, 2> members;
};
constexpr auto kGroups = std::to_array<Group>({{"robotics", "jo", {"kim", "lou"}},
                                               {"genomics", "max", {"ned", "oz"}},
                                               {"imaging", "oli", {"pia", "quin"}},
                                               {"climate", "rae", {"sam", "tia"}}});

std::string name_of_node(std::size_t index) {
  return fmt::format("sim-{:02}", index + 1);
}

const JobKind& draw_kind(std::string_view partition, Dice& dice) {
  std::vector<const JobKind*> lots;
  for (const JobKind& kind : kJobKinds) {
    if (kind.partition == partition) lots.insert(lots.end(), kind.weight, &kind);
  }
  return *lots[dice.below(lots.size())];
}

Workload workload_of(const JobKind& kind, std::int64_t number) {
  Workload workload{.ref = {WorkloadKind::slurm, std::to_string(number)},
                    .name = std::string(kind.name),
                    .user = std::string(kind.user),
                    .cpus = 12.0 * static_cast<double>(kind.gpus)};
  if (kind.account.empty()) {
    workload.account = kind.partition;  // its group
    Dice dice(workload.ref.id);
    workload.ref = {WorkloadKind::docker, ""};
    for (int part = 0; part < 4; ++part) workload.ref.id += fmt::format("{:016x}", dice.bits());
    workload.image = "pytorch/pytorch";
    return workload;
  }
  workload.account = kind.account;
  workload.partition = kind.partition;
  workload.nodes = static_cast<std::int64_t>(kind.nodes);
  return workload;
}

}  // namespace

Cluster::Cluster() {
  for (const Rack& rack : kRacks) {
    partitions_.push_back({rack.partition, nodes_.size(), rack.nodes});
    for (std::size_t i = 0; i < rack.nodes; ++i) {
      const Node& added = nodes_.emplace_back(name_of_node(nodes_.size()), *rack.model);
      shown_.push_back({.name = added.name(), .partitions = {std::string(rack.partition)}});
    }
  }
  for (std::size_t i = 0; i < shown_.size(); ++i) upkeeps_.emplace_back(nodes_[i], shown_[i], shown_);

  constexpr std::size_t kHalf = kGpusPerNode / 2;
  for (const Group& group : kGroups) {
    if (nodes_.back().lab.size() != 1) nodes_.emplace_back(name_of_node(nodes_.size()), kL40S);
    Node& server = nodes_.back();
    const std::size_t first_gpu = server.lab.size() * kHalf;
    partitions_.push_back({group.name, nodes_.size() - 1, 1, first_gpu, kHalf});
    fleet::LabGroup& owner = server.lab.emplace_back(
        fleet::LabGroup{std::string(group.name), std::string(group.pi), {group.members.begin(), group.members.end()}});
    for (const Board& board : std::span(server.hardware.boards).subspan(first_gpu, kHalf))
      owner.gpus.push_back(*board.gpu.uuid);
  }
}

void Cluster::advance_to(Clock now, bool is_for_all) {
  now_ = now;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!is_for_all && !is_eventful(i)) continue;
    nodes_[i].look(now);
    if (i < upkeeps_.size()) upkeeps_[i].take_turn(now);
  }
  end_jobs();
  if (now.steady < -kPastWithJobs) return;
  for (Partition& partition : partitions_) start_jobs(partition);
}

bool Cluster::is_eventful(std::size_t index) const {
  return nodes_[index].is_stirred(now_) || (index < upkeeps_.size() && upkeeps_[index].is_under_way());
}

bool Cluster::is_eventful() const {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (is_eventful(i)) return true;
  }
  return false;
}

double Cluster::next_job_end() const {
  return jobs_.empty() ? std::numeric_limits<double>::infinity()
                       : std::ranges::min_element(jobs_, {}, &Job::ends_at)->ends_at;
}

bool Cluster::is_calm(std::size_t index) const {
  return !is_eventful(index) && !shown_.at(index).is_out && nodes_[index].status().report.verdict == Verdict::healthy;
}

fleet::OrderResult Cluster::obey(std::size_t index, const fleet::Order& order) {
  if (index >= upkeeps_.size()) return {order.id, NodeOutcome::End::skipped, "it has no scheduler"};
  return upkeeps_[index].obey(order, now_);
}

void Cluster::end_jobs() {
  constexpr double kWindingUp = 10;  // so that nobody waits for hours to see a drained node empty
  for (Job& job : jobs_) {
    for (const Place& place : job.places) {
      if (place.node < shown_.size() && shown_[place.node].is_out)
        job.ends_at = std::min(job.ends_at, now_.steady + kWindingUp);
      const std::vector<Board>& boards = nodes_[place.node].hardware.boards;
      if (std::ranges::none_of(place.gpus, [&](std::size_t gpu) { return boards[gpu].has_crashed_its_job; })) continue;
      job.ends_at = now_.steady;
      job.outcome = "FAILED";
    }
    if (job.ends_at > now_.steady) continue;
    for (const Place& place : job.places) nodes_[place.node].end_task(job.number, job.outcome, now_);
  }
  std::erase_if(jobs_, [&](const Job& job) { return job.ends_at <= now_.steady; });
  for (Node& each : nodes_) {
    for (Board& board : each.hardware.boards) board.has_crashed_its_job = false;
  }
}

void Cluster::cancel_jobs_on(std::size_t index) {
  std::erase_if(jobs_, [&](const Job& job) {
    if (std::ranges::find(job.places, index, &Place::node) == job.places.end()) return false;
    for (const Place& place : job.places) nodes_[place.node].end_task(job.number, "CANCELLED", now_);
    return true;
  });
}

// First come, first served, which leaves some GPUs free as on a real cluster.
void Cluster::start_jobs(Partition& partition) {
  while (true) {
    if (partition.waiting == nullptr) partition.waiting = &draw_kind(partition.name, dice_);
    std::vector<Place> places = find_room(partition, *partition.waiting);
    if (places.empty()) return;
    const bool is_doomed =
        std::ranges::any_of(places, [&](const Place& place) { return nodes_[place.node].hardware.breaks_jobs; });
    const bool fails = dice_.chance(is_doomed ? 0.85 : 0.04);
    const double seconds =
        fails || is_doomed ? dice_.between(5, 40) * kMinute : kHour * std::pow(2, dice_.between(-1, 3.7));
    Job& job = start_job(*std::exchange(partition.waiting, nullptr), std::move(places), seconds);
    if (fails) job.outcome = "FAILED";
  }
}

std::vector<Cluster::Place> Cluster::find_room(const Partition& partition, const JobKind& kind) const {
  std::vector<Place> places;
  for (std::size_t index = partition.first_node; index < partition.first_node + partition.nodes; ++index) {
    const Node& candidate = nodes_[index];
    const bool is_out = index < shown_.size() && shown_[index].is_out;
    if (is_out || candidate.is_cut_off || candidate.status().report.verdict == Verdict::drain) continue;
    Place place{index};
    for (std::size_t gpu = partition.first_gpu; gpu < partition.first_gpu + partition.gpus; ++gpu) {
      if (place.gpus.size() < kind.gpus && candidate.task_on(gpu) == nullptr) place.gpus.push_back(gpu);
    }
    if (place.gpus.size() == kind.gpus) places.push_back(std::move(place));
    if (places.size() == kind.nodes) return places;
  }
  return {};
}

Cluster::Job& Cluster::start_job(const JobKind& kind, std::vector<Place> places, double seconds) {
  last_job_ += 1 + static_cast<std::int64_t>(dice_.below(4));
  for (const Place& place : places)
    nodes_[place.node].start_task({&kind, workload_of(kind, last_job_), place.gpus, last_job_}, now_);
  return jobs_.emplace_back(Job{last_job_, std::move(places), now_.steady + seconds, "COMPLETED"});
}

void Cluster::force_job(const JobKind& kind, std::size_t first, double seconds) {
  std::vector<std::size_t> gpus(kind.gpus);
  std::iota(gpus.begin(), gpus.end(), 0);
  std::vector<Place> places;
  for (std::size_t index = first; index < first + kind.nodes; ++index) {
    cancel_jobs_on(index);
    places.push_back({index, gpus});
  }
  start_job(kind, std::move(places), seconds);
}

}  // namespace gpuward::demo
