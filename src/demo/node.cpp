#include "demo/node.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "demo/test_bench.h"
#include "fleet/node_profile.h"
#include "rules/test_record.h"
#include "rules/test_verdict.h"
#include "usage/devices.h"

namespace gpuward::demo {
namespace {

// The windows are short, so that a warning comes and goes while someone watches.
constexpr Thresholds kThresholds{
    .nvlink_window = Seconds(2 * kMinute), .throttle_window = Seconds(2 * kMinute), .repeat_window = Seconds(kMinute)};

Policy node_policy() {
  return {.boot_grace_seconds = 30};
}

// All of a job's GPUs swell together, and wait together while it writes a checkpoint.
double pace_of(const Task& task, double steady) {
  const double time = steady + kPast + 37.0 * static_cast<double>(task.number);
  const bool is_saving = std::fmod(time, 150) < 6;
  return (is_saving ? 0.35 : 1) * (0.97 + 0.02 * std::sin(time / 7) + 0.01 * std::sin(time / 23));
}

HostMeasures<Decimal> host_readings(const Task& task) {
  const Load& load = task.kind->load;
  const auto gpus = static_cast<double>(task.gpus.size());
  const double read_rate = gpus * (20e6 * load.utilization + 150e6 * load.io_stall);
  return {.cpus = load.cpus * task.workload.cpus.value_or(1),
          .rss_mib = 30'000 * load.memory * gpus,
          .read_bytes_per_s = read_rate,
          .written_bytes_per_s = read_rate / 20,
          .io_stall = load.io_stall,
          .io_wait = load.io_stall / 3,
          .disk_utilization = std::min(0.1 + 1.4 * load.io_stall, 1.0),
          .disk_bytes_per_s = read_rate};
}

}  // namespace

Node::Node(std::string name, const GpuModel& model)
    : hardware(name, model),
      ledger_({}, std::nullopt, std::move(name)),
      status_{.version = GPUWARD_VERSION, .freshness_s = 1, .driver_answers = true, .storage_works = true} {}

std::vector<Demand> Node::demands(double steady) const {
  std::vector<Demand> all(hardware.boards.size());
  for (const auto& [number, task] : tasks_) {
    Load load = task.kind->load;
    const double pace = pace_of(task, steady);
    for (double* part : {&load.utilization, &load.sm, &load.tensor, &load.nvlink_gb_per_s}) *part *= pace;
    for (const std::size_t gpu : std::span(task.gpus).first(task.gpus.size() - task.kind->unused_gpus))
      all[gpu] = {load, 10'000 + number % 100'000 * 8 + static_cast<std::int64_t>(gpu)};
  }
  return all;
}

Snapshot Node::snapshot() const {
  Snapshot node = hardware.snapshot();
  hardware.add_log_to(node);
  node.tests = as_of(tests_, hardware.boot_id(), status_.now);
  return node;
}

void Node::look(Clock now) {
  if (last_look_ && last_look_->steady >= now.steady) return;
  hardware.run(now.steady, demands(now.steady));
  status_.now = static_cast<std::int64_t>(now.date);
  if (is_rebooting) return;
  Outcome outcome =
      monitor_.observe({.node = snapshot(), .boot_id = hardware.boot_id(), .steady_s = now.steady, .date = status_.now},
                       node_policy(), kThresholds);
  status_.report = std::move(outcome.report);
  status_.codes = std::move(outcome.codes);
  status_.uptime = hardware.uptime();
  status_.sample_ages.assign(status_.report.gpus.size(), 0.0);
  for (const Change& change : outcome.changes) {
    if (change.kind == Change::Kind::cleared) outbox.push_back({.incident = change.incident});
  }
  account(outcome.changes, now);
  last_look_ = now;
}

void Node::account(const std::vector<Change>& changes, Clock now) {
  const double since = last_look_.value_or(now).date;
  for (const auto& [number, task] : tasks_) {
    ledger_.confirm(task.workload.ref, now.date);
    ledger_.add_host({task.workload.ref, since, now.date, host_readings(task)});
  }
  std::vector<const Gpu*> gpus;
  for (const Gpu& gpu : status_.report.gpus) {
    if (gpu.answered()) gpus.push_back(&gpu);
  }
  ledger_.add_round(gpus, hardware.driver, {now.date, now.date}, now.date - since);
  for (Blow& blow : blow_finder_.find(status_, changes, now.date, 0)) ledger_.add_blow(std::move(blow));
  for (JobRecord& record : ledger_.take_closed()) {
    if (told_ends_.erase(record.workload.ref.id) == 0) outbox.push_back({.job = std::move(record)});
  }
}

void Node::start_task(Task task, Clock now) {
  look(now);
  std::vector<Device> devices;
  for (const std::size_t gpu : task.gpus) append(devices, devices_of(hardware.boards[gpu].gpu));
  ledger_.see({.workload = task.workload, .run = "0", .started_at = now.date, .devices = std::move(devices)}, now.date);
  jobs_due_at_ = std::min(jobs_due_at_, now.date + 3);
  const std::int64_t number = task.number;
  tasks_.emplace(number, std::move(task));
}

void Node::end_task(std::int64_t number, std::string_view outcome, Clock now) {
  look(now);
  ledger_.end({tasks_.at(number).workload.ref, now.date, std::string(outcome)});
  jobs_due_at_ = std::min(jobs_due_at_, now.date + 2);  // by when the ledger has a round that reaches past the end
  tasks_.erase(number);
}

const Task* Node::task_on(std::size_t gpu) const {
  for (const auto& [number, task] : tasks_) {
    if (holds(task.gpus, gpu)) return &task;
  }
  return nullptr;
}

void Node::tell_of_jobs(Clock now) {
  if (now.date < jobs_due_at_ || !outbox.empty()) return;
  jobs_due_at_ = now.date + kMinute;
  for (JobRecord& record : ledger_.settled(now.date).records) {
    if (!record.ended_at || told_ends_.insert(record.workload.ref.id).second)
      outbox.push_back({.job = std::move(record)});
  }
}

void Node::reset_gpus(const std::vector<std::string>& uuids) {
  for (std::size_t gpu = 0; gpu < hardware.boards.size(); ++gpu) {
    if (uuids.empty() || holds(uuids, hardware.boards[gpu].gpu.uuid)) hardware.reset(gpu);
  }
  std::erase_if(tests_.resets, [&](const GpuReset& earlier) { return earlier.gpus == uuids; });
  tests_.resets.push_back({hardware.boot_id(), uuids, hardware.uptime()});
}

WorkResult Node::test(std::int64_t level, double seconds, Clock now) {
  TestRun run{level, static_cast<std::int64_t>(now.date - seconds), seconds, run_tests(hardware, level, seconds)};
  const TestVerdict verdict = judge_tests(snapshot(), hardware.snapshot(), run, node_policy(), kThresholds);
  update_failures(tests_, run, verdict.failures);
  outbox.push_back({.test = std::move(run)});
  const NodeReport& report = verdict.report;
  if (report.verdict == Verdict::drain) return {WorkResult::End::failed, report.findings.front().summary};
  if (report.verdict == Verdict::unknown) return {WorkResult::End::not_run, "the node cannot be read"};
  return {};
}

fleet::NodeProfile Node::profile() {
  fleet::NodeProfile profile = fleet::profile_of(status_, monitor_.memory().incidents);
  fleet::keep_identities(profile.gpus, told_gpus_);
  told_gpus_ = profile.gpus;
  profile.life_cycle = life_cycle;
  profile.drain = drain;
  profile.lab = lab;
  if (life_cycle) profile.allows = {OrderKind::drain, OrderKind::test, OrderKind::resume};
  return profile;
}

std::vector<fleet::GpuPulse> Node::pulses(Clock now) const {
  return fleet::pulses_of(status_, ledger_.holdings(now.date));
}

}  // namespace gpuward::demo
