#include <memory>

#include "agent/usage/job_source.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/fleet_jobs.h"
#include "cli/moment.h"
#include "cli/settings.h"
#include "sources/live_node.h"
#include "views/job_views.h"

namespace gpuward {
namespace {

struct JobsOptions {
  std::string id;
  std::string compare;
  std::string user;
  std::string account;
  std::string name_space;
  std::string kind;
  std::string since;
  std::string until;
  std::string by;
  std::string sort = "wasted";
  std::string limit;
  std::string node;
  HubOptions hub;
  bool running = false;
  bool finished = false;
  bool csv = false;

  [[nodiscard]] bool shape_a_list() const {
    return running || finished || sort != "wasted" || !(user + account + since + until + by + limit + node).empty();
  }
};

Text given(const std::string& option) {
  return option.empty() ? Text() : option;
}

Result<JobQuery> query_of(const JobsOptions& options, JobFormat format) {
  constexpr std::int64_t kRowsOnATerminal = 50;
  const auto since = parse_moment(options.since, "--since");
  const auto until = parse_moment(options.until, "--until");
  if (!since || !until) return fail((since ? until : since).error());
  if (options.running && options.finished) return fail("--running and --finished exclude each other");
  const Number limit = parse_integer(options.limit);
  if (!options.limit.empty() && options.limit != "all" && limit < 0) return fail("--limit must be a number, or all");
  if (!options.id.empty() && options.shape_a_list())
    return fail("with an ID, only --kind, --namespace and --compare apply");
  if (options.id.empty() && !options.compare.empty())
    return fail("--compare needs two runs: gpuward jobs ID --compare ID");
  return JobQuery{.id = given(options.id),
                  .kind = enum_named<WorkloadKind>(options.kind),
                  .user = given(options.user),
                  .account = given(options.account),
                  .name_space = given(options.name_space),
                  .since = *since,
                  .until = *until,
                  .running = options.running || options.finished ? Flag(options.running) : std::nullopt,
                  .grouping = enum_named<JobGrouping>(options.by),
                  .order = enum_named<JobOrder>(options.sort).value_or(JobOrder::wasted),
                  .limit = options.limit.empty() && format == JobFormat::text ? kRowsOnATerminal : limit};
}

void warn_if_behind(const JobAnswer& answer) {
  if (!answer.problem) return;
  const std::string as_of =
      answer.as_of ? format_utc(static_cast<std::int64_t>(*answer.as_of), ", and are as of %F %T UTC") : "";
  print_error(fmt::format("the records may be incomplete{}: {}", as_of, *answer.problem));
}

class JobsRun {
 public:
  JobsRun(JobSource source, JobFormat format, Text node)
      : source_(std::move(source)), format_(format), node_(std::move(node)) {}

  int list(const JobQuery& query) {
    JobListWriter writer = list_writer(query.grouping);
    auto answer = source_.answer(query, [&](const JobRow& row) { writer.add(row); });
    if (!answer) return print_failure(answer.error());
    warn_if_behind(*answer);
    return finish(writer, std::move(*answer));
  }

  int show(const JobQuery& query) {
    auto answer = find(query);
    if (!answer) return print_failure(answer.error());
    warn_if_behind(*answer);
    if (!answer->record) {
      JobListWriter writer = list_writer(std::nullopt);
      return finish(writer, std::move(*answer));
    }
    return print_result(format_ == JobFormat::json  ? render_job_json(*answer)
                        : format_ == JobFormat::csv ? render_job_csv(*answer)
                                                    : render_job_text(*answer, stdout_style()),
                        0);
  }

  int compare(JobQuery query, const std::string& other_id) {
    const auto run = find_one(query);
    if (!run) return print_failure(run.error());
    query.id = id_to_compare(query.id, run->run, other_id);
    const auto other = find_one(query);
    if (!other) return print_failure(other.error());
    warn_if_behind(*run);
    return print_result(render_comparison(*run, *other, format_, stdout_style()), 0);
  }

 private:
  JobListWriter list_writer(std::optional<JobGrouping> grouping) {
    return {format_, grouping, stdout_style(),
            [this](std::string_view text) { status_ = status_ == 0 ? print_result(text, 0) : status_; }};
  }

  int finish(JobListWriter& writer, JobAnswer answer) const {
    for (const JobRow& row : answer.rows) writer.add(row);
    for (const JobGroup& group : answer.groups) writer.add(group);
    answer.node = node_;
    writer.finish(answer);
    return status_;
  }

  [[nodiscard]] Result<JobAnswer> find(const JobQuery& query) const {
    auto answer = source_.answer(query);
    const std::string id = query.id.value_or("");
    if (answer && answer->rows.empty()) {
      warn_if_behind(*answer);
      return fail("no workload {}with the id or name '{}' has held a GPU on this node{}",
                  source_.sees_everyone() ? "" : "of yours ", id,
                  source_.sees_everyone() ? "" : "; only root sees other users'");
    }
    if (answer && !answer->record && contains(id, "@"))
      return fail("there is no run {}; without the number, gpuward jobs shows those that there are", id);
    return answer;
  }

  [[nodiscard]] Result<JobAnswer> find_one(const JobQuery& query) const {
    auto answer = find(query);
    if (!answer || answer->record) return answer;
    return fail("'{}' names {} workloads; give one of them, such as {}", query.id.value_or(""), answer->rows.size(),
                answer->rows.front().workload.short_id());
  }

  JobSource source_;
  JobFormat format_;
  Text node_;
  int status_ = 0;
};

int run_jobs(const JobsOptions& options, const CommonOptions& common) {
  if (options.csv && common.json) return usage_error("--json and --csv exclude each other");
  const JobFormat format = common.json ? JobFormat::json : options.csv ? JobFormat::csv : JobFormat::text;
  const auto query = query_of(options, format);
  if (!query) return usage_error(query.error().message);
  if (options.hub.are_given()) {
    return with_hub(options.hub, common, [&](HubClient& hub) {
      return show_fleet_jobs(hub, {*query, given(options.node), given(options.compare), format});
    });
  }
  if (!options.node.empty()) return usage_error("--node goes with --hub URL");
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  JobsRun run({state_dir_of(common, *config), config->timeout}, format, read_host_name(common.root));
  if (!options.compare.empty()) return run.compare(*query, options.compare);
  return query->id ? run.show(*query) : run.list(*query);
}

template <NamedEnum Enum>
std::vector<std::string> choices_of() {
  constexpr auto kNames = names_of(Enum{});
  return {kNames.begin(), kNames.end()};
}

}  // namespace

Command jobs_command() {
  const auto options = std::make_shared<JobsOptions>();
  return {
      .name = "jobs",
      .summary = "Show who has used this node's GPUs and how well, the most wasteful first",
      .examples = R"(  gpuward jobs --since 7d --by user
  gpuward jobs 1234                   a job, with its timeline and diagnosis; also 1234.0, 1200_7 or a container
  gpuward jobs vision/train-0         a pod; gpuward jobs --by namespace adds them up
  gpuward jobs 1234 --compare 1190    what changed since an earlier run
  gpuward jobs --account vision --since 2026-03-01 --until 2026-04-01 --csv
  gpuward jobs --hub https://hub:9410 1234    a job on many nodes, with its slowest GPU

Root sees everyone's workloads, and other users their own and their lab groups'.)",
      .options = options->hub.after(
          {{"ID", &options->id, "A Slurm job or step, a container's name or id, a pod, or a PID; ID@N for its Nth run"},
           {"--compare", &options->compare, "Set this earlier run beside it, and name what changed", "ID"},
           {"-u,--user", &options->user, "Only this user's", "USER"},
           {"-A,--account,--group", &options->account, "Only this Slurm account's, or lab group's", "ACCOUNT"},
           {"-n,--namespace", &options->name_space, "Only the pods of this namespace", "NAMESPACE"},
           {"--kind", &options->kind, "Only workloads of this kind", "KIND", choices_of<WorkloadKind>()},
           {"--since", &options->since, "Only those that ran after this: 7d, or a date in UTC", "TIME"},
           {"--until", &options->until, "Only those that ran before this", "TIME"},
           {"--running", &options->running, "Only those that are running"},
           {"--finished", &options->finished, "Only those that have ended"},
           {"--by", &options->by, "Add them up by this", "FIELD", choices_of<JobGrouping>()},
           {"--sort", &options->sort, "Put the largest, or the latest, first", "ORDER", choices_of<JobOrder>()},
           {"--limit", &options->limit, "Show this many, or all (default 50; all with --json or --csv)", "N"},
           {"--csv", &options->csv, "Print CSV"},
           {"--node", &options->node, "With --hub, only those that ran on this node", "NODE"}},
          "Ask this hub, for the whole fleet's jobs"),
      .run = [options](const CommonOptions& common) { return run_jobs(*options, common); },
  };
}

}  // namespace gpuward
