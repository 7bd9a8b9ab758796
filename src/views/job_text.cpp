#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "usage/comparison.h"
#include "usage/diagnosis.h"
#include "usage/figures.h"
#include "views/job_views.h"

namespace gpuward {
namespace {

using Span = Timeline::Span;

std::string time_text(double seconds, const char* format = "%F %T") {
  return format_utc(static_cast<std::int64_t>(seconds), format);
}

// The facts that are known, with commas between.
class Facts {
 public:
  Facts& add(std::string_view pattern, const std::string& value) {
    if (!value.empty()) facts_.push_back(replace_all(pattern, "{}", value));
    return *this;
  }
  [[nodiscard]] std::string text() const { return join(facts_, ", "); }
  [[nodiscard]] std::string line(std::string_view label, const Style& style) const {
    return facts_.empty() ? "" : style.labelled(label, text());
  }

 private:
  std::vector<std::string> facts_;
};

Facts use_of_gpus(const Figures& figures) {
  const Decimal wasted = figures.idle.integral();
  return Facts()
      .add("{} GPU-hours", figure_text(figures.gpu_s / 3600))
      .add("{} wasted", wasted ? figure_text(*wasted / 3600) : "")
      .add("utilisation {}", percent_text(figures.totals.utilization.mean()))
      .add("SM activity {}", percent_text(figures.totals.sm_activity.mean()))
      .add("peak memory {}", mib_text(figures.peak_memory_mib))
      .add(figures.is_estimate ? "about {}" : "{}", energy_text(figures.totals.power_w.integral()));
}

std::string overview(const JobRecord& record, const Figures& figures, const Style& style) {
  const Workload& who = record.workload;
  const HostMeasures<Total>& host = record.host;
  const Text& other_name = who.ref.kind == WorkloadKind::pod ? who.unique_id : who.name;
  std::string out = style.bold(printable(title_of(who) + (other_name ? fmt::format(" ({})", *other_name) : ""))) + '\n';
  out += Facts()
             .add("{}", who.user.value_or(""))
             .add("account {}", who.account.value_or(""))
             .add("partition {}", who.partition.value_or(""))
             .add("{}", who.owner.value_or(""))
             .add(who.containers.size() > 1 ? "containers {}" : "container {}", join(who.containers, " and "))
             .add("image {}", who.image.value_or(""))
             .add("on {}", record.node.value_or(""))
             .add("one of its {} nodes", who.nodes > 1 ? std::to_string(*who.nodes) : "")
             .add("requeued {}", who.restarts > 0 ? counted(*who.restarts, "time") : "")
             .line("whose", style);
  out += style.labelled("time", fmt::format("{}{}, from {} UTC{}", record.ended_at ? "" : "running for ",
                                            format_duration(Seconds(figures.duration_s)), time_text(record.started_at),
                                            record.end_is_estimate ? " until it was last seen" : ""));
  if (who.outcome) out += style.labelled("outcome", *who.outcome);
  out += use_of_gpus(figures).line("GPUs", style);
  out += Facts()
             .add(who.cpus ? fmt::format("{{}} of {:g} CPUs busy", *who.cpus) : "{} CPUs busy",
                  figure_text(host.cpus.mean()))
             .add("RSS {}", mib_text(host.rss_mib.mean()))
             .add("at most {}", mib_text(record.peak_rss_mib))
             .line("CPU", style);
  return out + Facts()
                   .add("read {}", rate_text(host.read_bytes_per_s.mean()))
                   .add("wrote {}", rate_text(host.written_bytes_per_s.mean()))
                   .add("waited for I/O {} of the time", percent_text(host.io_stall.mean()))
                   .add("node's I/O wait {}", percent_text(host.io_wait.mean()))
                   .add("busiest disk {} utilised", percent_text(host.disk_utilization.mean()))
                   .line("storage", style);
}

std::string diagnoses_text(const std::vector<Diagnosis>& diagnoses, const Figures& figures, const Style& style) {
  std::string out;
  for (const Diagnosis& diagnosis : diagnoses) {
    out += fmt::format("\n{} {}\n", style.bold(printable(diagnosis.summary)),
                       style.dim(printable(fmt::format("[{}]", diagnosis.id))));
    for (const std::string& line : diagnosis.evidence)
      out += style.labelled(&line == diagnosis.evidence.data() ? "evidence" : "", line);
    out += style.labelled("advice", diagnosis.advice);
  }
  if (!out.empty()) return out;
  if (figures.observed_s < kLeastObservedSeconds) return "\nToo little of it was seen for a diagnosis.\n";
  return figures.totals.utilization.mean() ? "\nNothing that was measured held it back.\n"
                                           : "\nIts GPUs report no utilisation, so there is no diagnosis.\n";
}

Table gpu_rows(const std::vector<const DeviceUse*>& devices) {
  const auto duration = [](Decimal seconds) { return seconds >= 0.5 ? format_duration(Seconds(*seconds)) : ""; };
  Table table{{"GPU", "MIG", "Held", "Shared", "Util", "SM", "Memory", "Peak", "Power", "Energy", "NVLink", "PCIe",
               "Throttled", "At power limit"}};
  for (const DeviceUse* use : devices) {
    const GpuMeasures<Total>& totals = use->totals;
    table.push_back({use->device.number(), use->device.profile.value_or(""), duration(use->held_s),
                     duration(use->shared_s), percent_text(totals.utilization.mean()),
                     percent_text(totals.sm_activity.mean()), mib_text(totals.memory_mib.mean()),
                     mib_text(use->peak_memory_mib), figure_text(totals.power_w.mean(), "W"),
                     energy_text(totals.power_w.integral()), rate_text(totals.nvlink_bytes_per_s.mean()),
                     rate_text(totals.pcie_bytes_per_s.mean()), duration(totals.throttled.integral()),
                     duration(totals.power_capped.integral())});
  }
  return table;
}

std::string gpu_table(const Figures& figures, const Style& style) {
  return '\n' + plain_table(gpu_rows(figures.devices), style);
}

std::string timeline_text(const JobRecord& record, const Figures& figures, const Style& style) {
  constexpr std::string_view kLevels = "_.:-=+*#%@";
  const Timeline& timeline = record.timeline;
  std::string out;
  const auto add = [&](std::string_view label, Total Span::*member, double full, const std::string& scale) {
    std::string marks;
    for (const Span& span : timeline.spans) {
      const Decimal mean = (span.*member).mean();
      marks += mean ? kLevels[std::lround(std::clamp(*mean / full, 0.0, 1.0) * (kLevels.size() - 1))] : ' ';
    }
    if (!trim(marks).empty())
      out += fmt::format("  {}|{}| {}\n", style.dim(fmt::format("{:<13}", label)), marks, style.dim("0 to " + scale));
  };
  const double memory = std::max(figures.peak_memory_mib.value_or(0), 1.0);
  const double cpus = std::max(record.workload.cpus.value_or(std::ceil(record.host.cpus.mean().value_or(0))), 0.01);
  add("utilisation", &Span::utilization, 1, "100%");
  add("SM activity", &Span::sm_activity, 1, "100%");
  add("GPU memory", &Span::memory_mib, memory, mib_text(memory));
  add("CPUs", &Span::cpus, cpus, fmt::format("{:g}", cpus));
  add("busiest disk", &Span::disk_utilization, 1, "100%");
  if (out.empty()) return out;
  return fmt::format("\n{}\n{}",
                     style.dim(fmt::format("Timeline, {} to a mark, rising as {}; a blank was not measured",
                                           format_duration(Seconds(timeline.span_s)), kLevels)),
                     out);
}

std::string notes_text(const JobRecord& record, const Figures& figures, const Style& style) {
  std::string out;
  for (const Strike& strike : record.strikes) {
    if (strike.blame == Strike::Blame::none)
      out += style.labelled("warning",
                            fmt::format("{} UTC: {} [{}]", time_text(strike.at), strike.summary, strike.finding));
  }
  std::vector<std::string> gaps;
  for (const auto& [from, to] : record.gaps)
    gaps.push_back(fmt::format("{} from {}", format_duration(Seconds(to - from)), time_text(from)));
  if (!gaps.empty()) {
    const bool has_all_energy = std::ranges::all_of(
        figures.devices, [](const DeviceUse* use) { return use->totals.power_w.seconds > use->held_s - 0.5; });
    out += style.labelled(
        "gaps",
        fmt::format("Not watched for {} UTC. Means and waste leave that time out{}.", join(gaps, ", "),
                    has_all_energy ? "; the GPUs' counters give its energy" : ", and the energy lacks some of it"));
  }
  if (figures.is_estimate) {
    const bool is_divided =
        std::ranges::any_of(figures.devices, [](const DeviceUse* use) { return use->shared_s > 0; });
    const bool is_mig =
        std::ranges::any_of(figures.devices, [](const DeviceUse* use) { return use->device.instance.has_value(); });
    out +=
        style.labelled("estimate", is_divided ? "It shared a GPU, and its part of the load and energy is an estimate."
                                   : is_mig   ? "A MIG device's energy is a share of its GPU's, by size."
                                              : "Its energy is from samples of power, or divided among a job's steps.");
  }
  return out.empty() ? out : '\n' + out;
}

std::string runs_text(const JobAnswer& answer, const Style& style) {
  if (answer.rows.size() < 2) return "";
  return fmt::format("\nThis is run {} of {}; ID@N shows another.\n", answer.run, answer.rows.size()) +
         rows_table(answer.rows, "Run", style);
}

std::string across_nodes_text(const fleet::FleetJob& job, const Style& style) {
  const fleet::FleetJobRow& row = job.row;
  const Number given = row.job.workload.nodes;
  std::string out = Facts()
                        .add("{}", row.nodes)
                        .add("cluster {}", row.cluster.value_or(""))
                        .add("only {} have reported",
                             given > row.node_count ? fmt::format("{} of its {}", row.node_count, *given) : "")
                        .line("nodes", style);
  if (job.ended_by) out += style.labelled("ended by", job.ended_by->summary);
  if (job.slowest_gpu) out += style.labelled("slowest", job.slowest_gpu->summary);
  return out;
}

std::string parts_text(const fleet::FleetJob& job, const Style& style) {
  constexpr std::size_t kMostShown = 20;
  const auto shown = std::span(job.parts).first(std::min(job.parts.size(), kMostShown));
  const std::int64_t more = job.row.node_count - std::ssize(shown);
  return '\n' + parts_table(shown, style) +
         (more > 0 ? fmt::format("{} that wasted no more than these; see --csv\n", counted(more, "other node")) : "");
}

// Those of several nodes: all of them, or the least used.
std::string placed_gpu_table(const fleet::FleetJob& job, const Style& style) {
  constexpr std::size_t kMostShown = 16;
  std::vector<const DeviceUse*> devices = Figures(job.record).devices;
  if (devices.empty()) return "";
  const std::int64_t more = std::ssize(devices) - static_cast<std::int64_t>(kMostShown);
  if (more > 0) {
    std::ranges::stable_sort(devices, {}, [](const DeviceUse* use) { return use->totals.utilization.mean(); });
    devices.resize(kMostShown);
  }
  Table table = gpu_rows(devices);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const auto [node, number] = place_of(*devices[i], job);
    table[i + 1][0] = number ? fmt::format("{} GPU {}", node, *number) : node + ", added up";
  }
  return '\n' + plain_table(table, style) +
         (more > 0 ? fmt::format("{} more that were used no less than these; see --json\n", more) : "");
}

}  // namespace

fleet::DevicePlace place_of(const DeviceUse& use, const fleet::FleetJob& job) {
  const auto position = static_cast<std::size_t>(&use - job.record.devices.data());
  return position < job.places.size() ? job.places[position] : fleet::DevicePlace{};
}

std::string title_of(const Workload& workload) {
  constexpr std::array kNames{"Slurm job", "Container", "Pod", "Process"};
  return fmt::format("{} {}", workload.is_step ? "Slurm step" : kNames.at(static_cast<std::size_t>(workload.ref.kind)),
                     workload.short_id());
}

std::string summarise_job(const JobRecord& record) {
  const Figures figures(record);
  const std::string diagnoses = row_of(record).diagnoses;
  const Number nodes = record.workload.nodes;
  return fmt::format("{}{}, {}{}", nodes > 1 ? fmt::format("on the first of {} nodes: ", *nodes) : "",
                     counted(std::ssize(figures.devices), "GPU"), use_of_gpus(figures).text(),
                     diagnoses.empty() ? "" : "; " + replace_all(diagnoses, " ", ", "));
}

std::string render_job_text(const JobAnswer& answer, const Style& style) {
  const JobRecord& record = answer.record.value();
  const Figures figures(record);
  std::string out = overview(record, figures, style) + diagnoses_text(diagnose(record), figures, style) +
                    gpu_table(figures, style) + timeline_text(record, figures, style) +
                    notes_text(record, figures, style);
  if (!answer.steps.empty()) out += '\n' + rows_table(answer.steps, "Step", style);
  return out + runs_text(answer, style);
}

std::string render_job_text(const JobAnswer& answer, const fleet::FleetJob& job, const Style& style) {
  JobRecord record = job.record;
  record.node.reset();
  record.workload.nodes.reset();
  const Figures figures(record);
  return overview(record, figures, style) + across_nodes_text(job, style) +
         diagnoses_text(job.diagnoses, figures, style) +
         (job.parts.size() > 1 ? parts_text(job, style) + placed_gpu_table(job, style) : gpu_table(figures, style)) +
         timeline_text(record, figures, style) + notes_text(record, figures, style) + runs_text(answer, style);
}

std::string render_comparison_text(const JobAnswer& run, const JobAnswer& other, const Style& style) {
  const auto name = [](const JobAnswer& answer) {
    const Workload& who = answer.record.value().workload;
    return who.short_id() + (answer.rows.size() > 1 ? fmt::format("@{}", answer.run) : "");
  };
  Table table{{"Measure", name(other), name(run)}};
  std::string changes;
  for (const Contrast& contrast : compare(run.record.value(), other.record.value())) {
    table.push_back({contrast.label, contrast.other_text, contrast.text});
    if (contrast.change) changes += "  " + printable(*contrast.change) + '\n';
  }
  const std::string heading = printable(fmt::format("From {} to {}", name(other), name(run)));
  return style.bold(heading) + (changes.empty() ? ", nothing that was measured changed by much.\n" : ":\n" + changes) +
         '\n' + plain_table(table, style);
}

}  // namespace gpuward
