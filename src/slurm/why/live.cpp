#include "slurm/why/live.h"

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/job_id.h"
#include "slurm/why/probes.h"
#include "slurm/why/read.h"
#include "slurm/why/squeue_rows.h"

namespace gpuward::why_job {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kMostJobsFollowed = 20;
constexpr std::size_t kLongestNodeList = 4096;
constexpr int kDeepestAccount = 16;

bool is_no_such_job(const Error& error) {
  return contains(error.message, "Invalid job id") ||
         (contains(error.message, "Job ") && contains(error.message, " not found"));
}

class Asker {
 public:
  explicit Asker(SlurmTools tools) : tools_(std::move(tools)) { cluster_.is_live = true; }

  Result<void> ask_for_job(const std::string& id) {
    const std::string asked = contains(id, "[") ? std::string(leading_number(id)) : id;
    auto shown = tools_.run({"scontrol", "--all", "show", "job", asked});
    if (!shown && is_no_such_job(shown.error()))
      return fail("Slurm knows no job {0}. It forgets a job some minutes after its end; try sacct -j {0}", asked);
    if (!shown) return fail(shown.error());
    tools_.attempts = 1;  // the controller has just answered, and the rest is not worth a long wait
    const std::string_view number =
        leading_number(asked).empty() ? leading_number(after(*shown, "JobId=").value_or("")) : leading_number(asked);
    return add_verified(*shown, squeue("request", SqueueFormat::Fields::users_text,
                                       {"--states=all", fmt::format("--jobs={}", number)}));
  }

  void ask_around(const std::vector<Job>& pending) {
    std::set<std::string> partitions;
    for (const Job& job : pending) {
      for (const std::string_view name : split(job.partitions, ',')) partitions.emplace(name);
    }
    const auto any = [&](const auto& test) { return std::ranges::any_of(pending, test); };
    show("partitions", {"partition"});
    ask_for_nodes(partitions);
    show("reservations", {"reservation"});
    show("config", {"config"});
    if (any([](const Job& job) { return !job.licences.empty(); })) show("licenses", {"licenses"});
    ask_for_limits(pending, partitions);
    follow_dependencies(pending);

    // These make the controller send its whole queue, so they are asked only where the answer is about other jobs.
    if (any([](const Job& job) {
          return job.reason == "Priority" || (job.reason == "Resources" && !job.planned_nodes.empty());
        }))
      add_jobs("queue",
               {"--states=pending,running", "--partition=" + join(Words(partitions.begin(), partitions.end()), ",")});
    Words scarce;
    for (const Job& job : pending) {
      for (const Amount& wanted : parse_licences(job.licences)) {
        const Licence* licence = find_in(cluster_.licences, wanted.name);
        if (licence != nullptr && licence->used > 0 && licence->used.value_or(0) + wanted.count > licence->total)
          add_once(scarce, wanted.name);
      }
    }
    if (!scarce.empty()) add_jobs("licence holders", {"--states=running", "--licenses=" + join(scarce, ",")});
  }

  Cluster& cluster() { return cluster_; }

 private:
  // scontrol's text cannot be parsed with certainty where users write into it, and squeue's marked rows can. So names
  // are cut out beforehand, and squeue decides which records are real and what follows the comments.
  Result<void> add_verified(std::string_view shown, const std::vector<Job>& rows) {
    std::unordered_map<std::string_view, const Job*> real;
    std::set<std::string_view> odd_names;
    for (const Job& row : rows) {
      real.emplace(row.number, &row);
      if (row.name.find_first_of("=\n") != std::string::npos) odd_names.insert(row.name);
    }
    std::string text(shown);
    for (auto name = odd_names.rbegin(); name != odd_names.rend(); ++name)
      text = replace_all(text, fmt::format(" JobName={}\n", *name), " JobName=\n");

    std::set<std::string> taken;
    read_slurm_records(
        text, {[&](const SlurmRecord& record) {
          if (record.kind != SlurmRecord::Kind::job || !is_job_id(record["JobId"]) || record["JobState"].empty())
            return;
          Job job = job_of(record, {.place = "scontrol", .doubt = std::string(record.doubt)});
          const auto row = real.find(job.number);
          if ((!rows.empty() && !taken.empty() && row == real.end()) || !taken.insert(job.number).second) return;
          if (row != real.end()) {
            for (const auto field : {&Job::name, &Job::gres_per_node, &Job::gres_per_job, &Job::gres_per_task,
                                     &Job::gres_per_socket, &Job::cpus_per_gres, &Job::memory_per_gres})
              job.*field = row->second->*field;
            if (job.state == row->second->state) job.origin.doubt.clear();
          }
          cluster_.add(std::move(job));
        }});
    if (cluster_.jobs.empty())
      return fail("scontrol printed no job that gpuward can read: {}", trim(shown.substr(0, 200)));
    return {};
  }

  void ask_for_nodes(const std::set<std::string>& partitions) {
    Words lists;
    for (const std::string& name : partitions) {
      const Partition* partition = find_in(cluster_.partitions, name);
      if (partition == nullptr || !partition->nodes) return show("nodes", {"node"});
      if (!partition->nodes->empty()) lists.push_back(*partition->nodes);
    }
    const std::string list = join(lists, ",");
    if (list.empty()) return;
    if (list.size() > kLongestNodeList || list.starts_with('-')) return show("nodes", {"node"});
    // One node that Slurm hides, such as a FUTURE one, fails the whole list.
    const std::size_t gaps = cluster_.gaps.size();
    show("nodes", {"node", list});
    if (cluster_.gaps.size() == gaps || has_gone_) return;
    cluster_.gaps.pop_back();
    show("nodes", {"node"});
  }

  // Without a filter, assoc_mgr lists every user of the cluster.
  void ask_for_limits(const std::vector<Job>& pending, const std::set<std::string>& partitions) {
    Words qos;
    Words accounts;
    for (const Job& job : pending) {
      if (job.qos.empty()) continue;
      add_once(qos, job.qos);
      if (!job.account.empty()) add_once(accounts, job.account);
    }
    for (const std::string& name : partitions) {
      const Partition* partition = find_in(cluster_.partitions, name);
      if (partition != nullptr && !partition->qos.empty()) add_once(qos, partition->qos);
    }
    if (!qos.empty()) show("limits", {"assoc_mgr", "flags=qos", "qos=" + join(qos, ",")});
    for (int depth = 0; !accounts.empty() && depth < kDeepestAccount; ++depth) {
      const std::size_t known = cluster_.associations.size();
      show("limits", {"assoc_mgr", "flags=assoc", "accounts=" + join(accounts, ","), "users=" + pending.front().user});
      accounts.clear();
      for (const Association& each : std::span(cluster_.associations).subspan(known)) {
        if (!each.parent.empty()) add_once(accounts, each.parent);
      }
    }
  }

  void follow_dependencies(std::vector<Job> waiting) {
    std::set<std::string> asked;
    for (std::size_t next = 0; next < waiting.size() && asked.size() < kMostJobsFollowed; ++next) {
      const Job job = waiting[next];
      for (const Dependency& dependency : parse_dependencies(job.dependency)) {
        // Given one job or one user, squeue does not load the whole queue.
        const std::string filter =
            dependency.job.empty() ? "--user=" + job.user : fmt::format("--jobs={}", leading_number(dependency.job));
        if (asked.size() == kMostJobsFollowed || !asked.insert(filter).second) continue;
        for (Job& other : squeue("jobs", SqueueFormat::Fields::standing, {"--states=all", filter})) {
          if (dependency.job.empty() && other.name != job.name) continue;
          if (other.is_pending() && !other.dependency.empty()) waiting.push_back(other);
          cluster_.add(std::move(other));
        }
      }
    }
  }

  void add_jobs(std::string_view what, const Words& filters) {
    for (Job& job : squeue(what, SqueueFormat::Fields::standing, filters)) cluster_.add(std::move(job));
  }

  std::vector<Job> squeue(std::string_view what, SqueueFormat::Fields fields, const Words& filters) {
    const SqueueFormat format(fields);
    return format.read(run(what, format.command(filters)));
  }

  void show(std::string_view what, const Words& entity) {
    Words command{"scontrol", "--all", "--details", "show"};
    append(command, entity);
    const auto known = read_output(run(what, command), "scontrol show " + entity.front(), cluster_);
    if (!known) add_once(cluster_.gaps, Unchecked{std::string(what), known.error().message});
  }

  // Once the controller has stopped answering, it is not asked again.
  std::string run(std::string_view what, const Words& command) {
    auto output = has_gone_ ? fail("the controller had stopped answering") : tools_.run(command);
    if (output) return std::move(*output);
    has_gone_ = has_gone_ || contains(output.error().message, "scontrol ping");
    if (!is_no_such_job(output.error())) add_once(cluster_.gaps, Unchecked{std::string(what), output.error().message});
    return "";
  }

  SlurmTools tools_;
  Cluster cluster_;
  bool has_gone_ = false;
};

}  // namespace

Result<Cluster> read_live(const SlurmTools& tools, const std::string& id) {
  constexpr std::size_t kMostPending = 1000;
  Asker asker(tools);
  if (const auto found = asker.ask_for_job(id); !found) return fail(found.error());
  std::vector<Job> pending;
  for (const Job* job : find_jobs(asker.cluster(), id)) {
    if (job->is_pending() && pending.size() < kMostPending) pending.push_back(*job);
  }
  if (!pending.empty()) asker.ask_around(pending);
  return std::move(asker.cluster());
}

}  // namespace gpuward::why_job
