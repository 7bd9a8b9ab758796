#include "agent/usage/slurm_inquiry.h"

#include <algorithm>

#include "agent/life_cycle/hooks.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/node_jobs.h"
#include "sources/live_node.h"
#include "sources/processes.h"
#include "usage/devices.h"

namespace gpuward {
namespace {

constexpr Seconds kInquiryTime{30};  // what has not been asked by then is left for the next

class Inquiry {
 public:
  Inquiry(const Site& site, const std::vector<Gpu>& gpus, const Ledger& ledger, SlurmAnswers& answers)
      : site_(site), gpus_(gpus), answers_(answers) {
    tools_.attempts = 1;
    for (const JobRecord* record : ledger.awaiting_their_end(WorkloadKind::slurm))
      gpus_held_[record->workload.ref.id] = std::ranges::count_if(record->devices, &DeviceUse::is_allocated);
  }

  Result<void> ask_about(const auto& ids) {
    for (const std::string& id : ids) {
      if (time_left(deadline_) == Seconds(0)) break;
      const auto job = ask_about_job(tools_, id, node_);
      if (!job) return fail(job.error());
      note(*job);
      answers_.answered.push_back(id);
    }
    return {};
  }

  // An allocation in which nothing runs, as salloc makes, leaves no trace on the node.
  Result<void> look_for_others() {
    const auto in_use = ask_gpus_in_use(tools_, node_);
    if (!in_use) return fail(in_use.error());
    std::int64_t held = 0;
    for (const auto& [id, count] : gpus_held_) held += count;
    if (in_use->count > held && in_use->text != answers_.gpus_in_use) {
      auto ids = jobs_on_node(tools_, node_);
      if (!ids) return fail(ids.error());
      std::erase_if(*ids, [&](const std::string& id) { return gpus_held_.contains(id); });
      if (auto asked = ask_about(*ids); !asked) return asked;
    }
    answers_.gpus_in_use = in_use->text;
    return {};
  }

  void find_scopes() {
    if (std::ranges::all_of(gpus_held_, [](const auto& job) { return job.second == 0; })) return;
    for (const auto& [job, pids] : step_processes()) {
      for (const std::int64_t pid : pids) {
        LocatedProcess process = locate_process(site_.root, pid);
        if (!process.occupant.owner || process.occupant.owner->kind != WorkloadKind::slurm) continue;
        answers_.news.scopes.emplace_back(std::move(process.scopes.front())).ref.id = job;
      }
    }
  }

 private:
  const std::map<std::string, std::vector<std::int64_t>>& step_processes() {
    if (!step_processes_) step_processes_ = ask_step_processes(tools_, node_);
    return *step_processes_;
  }

  void note(const NodeJob& job) {
    const WorkloadRef& ref = job.workload.ref;
    gpus_held_.erase(ref.id);
    if (job.state == NodeJob::State::not_here) return answers_.news.endings.push_back({ref});
    const bool is_running = job.state == NodeJob::State::running;
    const Sighting& sighting = answers_.news.sightings.emplace_back(
        Sighting{job.workload, fmt::format("{:.0f}", job.started_at), job.started_at,
                 is_running ? Decimal() : job.ended_at, devices_given(job)});
    if (is_running) gpus_held_[ref.id] = sighting.devices ? std::ssize(*sighting.devices) : 0;
  }

  std::optional<std::vector<Device>> devices_given(const NodeJob& job) {
    if (!job.gpus) return std::nullopt;
    if (job.gpus->empty()) return std::vector<Device>{};
    if (std::ranges::any_of(gpus_, [](const Gpu& gpu) { return !gpu.mig_devices.empty(); }))
      return devices_visible(job);
    if (!numbering_) numbering_ = gpus_of_job({}, site_);
    std::vector<Device> devices;
    for (const std::int64_t position : *job.gpus) {
      numbering_->list = std::to_string(position);
      for (const Target& target : choose_targets(gpus_, *numbering_).value_or(std::vector<Target>{}))
        append(devices, devices_named(target.device.gpu, gpus_));
    }
    return devices.empty() ? std::nullopt : std::optional(std::move(devices));
  }

  // How Slurm numbers MIG devices cannot be told from outside, but it gives a job's steps their UUIDs.
  std::optional<std::vector<Device>> devices_visible(const NodeJob& job) {
    const auto steps = step_processes().find(job.workload.ref.id);
    for (const std::int64_t pid : steps == step_processes().end() ? std::vector<std::int64_t>{} : steps->second) {
      const std::string names = read_process_variable(site_.root, pid, "CUDA_VISIBLE_DEVICES").value_or("");
      std::vector<Device> devices;
      for (const std::string_view name : split(names, ',')) {
        if (parse_uuid(name)) append(devices, devices_named(name, gpus_));
      }
      if (devices.size() == job.gpus->size()) return devices;
      // Whole GPUs have only numbers there, which tell nothing unless it has them all.
      for (const Gpu& gpu : gpus_) {
        if (gpu.mig_enabled != true) append(devices, devices_of(gpu));
      }
      if (devices.size() == job.gpus->size() && split(names, ',').size() == devices.size() && !names.empty())
        return devices;
    }
    return std::nullopt;
  }

  const Site& site_;
  const std::vector<Gpu>& gpus_;
  SlurmAnswers& answers_;
  SlurmTools tools_ = site_.slurm_tools();
  std::string node_ = site_.node_name();
  Deadline deadline_ = deadline_in(kInquiryTime);
  std::map<std::string, std::int64_t> gpus_held_;  // by running job
  std::optional<TargetChoice> numbering_;
  std::optional<std::map<std::string, std::vector<std::int64_t>>> step_processes_;
};

}  // namespace

SlurmAnswers inquire(const Site& site, const SlurmQuestions& questions, const std::vector<Gpu>& gpus,
                     const Ledger& ledger) {
  SlurmAnswers answers{.gpus_in_use = questions.gpus_in_use};
  if (const Text conf = questions.about_node ? site.slurm_conf() : std::nullopt)
    answers.spool_folder = spool_folder_of(*conf, site.node_name(), read_host_name(site.root).value_or(""));
  Inquiry inquiry(site, gpus, ledger, answers);
  auto asked = inquiry.ask_about(questions.jobs);
  if (asked && questions.about_node) asked = inquiry.look_for_others();
  if (!asked) answers.news.problem = asked.error().message;
  if (questions.about_steps || !answers.news.sightings.empty()) inquiry.find_scopes();
  return answers;
}

}  // namespace gpuward
