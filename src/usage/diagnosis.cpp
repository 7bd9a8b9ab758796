#include "usage/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "mig/models.h"
#include "usage/figures.h"

namespace gpuward {
namespace {

using Uses = std::vector<const DeviceUse*>;
using Found = std::optional<Diagnosis>;

constexpr double kIdleBelow = 0.6;  // the mean utilisation under which a cause is looked for

struct Case {
  const JobRecord& record;
  Uses used;
  Uses unused;
  GpuMeasures<Total> totals;  // of those used
  Total whole_utilization;

  [[nodiscard]] bool waits() const { return whole_utilization.mean().value_or(1) < kIdleBelow; }
  [[nodiscard]] bool is_shared() const {
    return std::ranges::any_of(used, [](const DeviceUse* use) { return use->shared_s > use->held_s / 2; });
  }
  [[nodiscard]] std::string utilization_text() const {
    return fmt::format("mean utilisation of {}: {}", gpus_text(used), percent_text(whole_utilization.mean()));
  }
};

bool was_used(const DeviceUse& use) {
  constexpr double kNoise = 0.02;
  constexpr double kAfterglowSeconds = 2;  // a sample is a mean over the last moment, and can be the last holder's
  if (!use.peak_utilization) return use.occupied_s > 0;
  return *use.peak_utilization > kNoise && (use.occupied_s > 0 || use.totals.utilization.sum > kAfterglowSeconds);
}

Found struck(const JobRecord& record, Strike::Blame blame) {
  std::vector<std::string> evidence;
  bool is_certain = false;
  for (const Strike& strike : record.strikes) {
    if (strike.blame != blame) continue;
    is_certain = is_certain || strike.is_certain;
    evidence.push_back(fmt::format("{} UTC: {} [{}]", format_utc(static_cast<std::int64_t>(strike.at), "%F %T"),
                                   strike.summary, strike.finding));
  }
  if (evidence.empty()) return std::nullopt;
  const char* doubt = is_certain ? "" : " It may have been another workload on the same GPU that met it.";
  if (blame == Strike::Blame::hardware) {
    return Diagnosis{"hardware-fault", "A hardware or driver fault struck it; that is not the user's doing", evidence,
                     fmt::format("Distrust what it wrote after that time, and run it again.{}", doubt)};
  }
  return Diagnosis{
      "application-fault", is_certain ? "Its program caused a fault on the GPU" : "A program on its GPU caused a fault",
      evidence, fmt::format("The GPU is not at fault. Debug the program with compute-sanitizer.{}", doubt)};
}

Found unused_gpus(const Case& job) {
  if (job.unused.empty()) return std::nullopt;
  std::vector<std::string> evidence;
  for (const DeviceUse* use : job.unused) {
    evidence.push_back(fmt::format("GPU {}: {} in {}", use->device.number(),
                                   use->occupied_s > 0 ? fmt::format("a process held up to {}, and did no work",
                                                                     mib_text(use->peak_memory_mib.value_or(0)))
                                                       : "no process and no work",
                                   format_duration(Seconds(use->observed_s))));
  }
  const bool is_over = job.record.ended_at.has_value();
  if (job.used.empty()) {
    return Diagnosis{
        "gpus-unused",
        fmt::format("It {} its {}", is_over ? "never used" : "has not used", job.unused.size() == 1 ? "GPU" : "GPUs"),
        evidence, "See whether the program is built for CUDA and finds a GPU, or run it without one."};
  }
  evidence.push_back(job.utilization_text());
  return Diagnosis{"some-gpus-unused",
                   fmt::format("It {} {} of its {} GPUs", is_over ? "used" : "has used", job.used.size(),
                               job.used.size() + job.unused.size()),
                   evidence,
                   fmt::format("Ask for {}, or start a process for each.", counted(std::ssize(job.used), "GPU"))};
}

Found starved_by_storage(const Case& job) {
  const HostMeasures<Total>& host = job.record.host_while_idle;
  const Decimal own_rate = host.read_bytes_per_s.mean()
                               ? Decimal(*host.read_bytes_per_s.mean() + host.written_bytes_per_s.mean().value_or(0))
                               : std::nullopt;
  // The node's figures may be a neighbour's doing, so they count only for a workload that does I/O itself.
  const bool node_is_slow = host.disk_utilization.mean() > 0.8 || host.io_wait.mean() > 0.1;
  const bool stalls = host.io_stall.mean() ? host.io_stall.mean() > 0.25 : node_is_slow && own_rate.value_or(1) > 0;
  if (!job.waits() || !stalls) return std::nullopt;
  std::vector<std::string> evidence{job.utilization_text()};
  if (host.disk_utilization.mean()) {
    evidence.push_back(fmt::format("while the GPUs were idle, the busiest disk was {} utilised, at {}",
                                   percent_text(host.disk_utilization.mean()),
                                   rate_text(host.disk_bytes_per_s.mean())));
  }
  if (host.io_wait.mean()) evidence.push_back("the node's I/O wait then: " + percent_text(host.io_wait.mean()));
  if (host.io_stall.mean())
    evidence.push_back(fmt::format("its tasks waited for I/O {} of that time", percent_text(host.io_stall.mean())));
  if (own_rate) evidence.push_back("its own disk traffic then: " + rate_text(own_rate));
  return Diagnosis{"storage-starved", "Its GPUs waited for storage", evidence,
                   "Put the data on faster storage, read it in larger pieces, or fetch it ahead."};
}

Found starved_by_cpu(const Case& job) {
  const Decimal busy = job.record.host_while_idle.cpus.mean();
  const Decimal given = job.record.workload.cpus;
  if (!job.waits() || !busy || !given || *busy < 0.85 * *given) return std::nullopt;
  return Diagnosis{"cpu-starved",
                   "Its GPUs waited for the CPU",
                   {job.utilization_text(),
                    fmt::format("while the GPUs were idle, it kept {:.1f} of its {:g} CPUs busy", *busy, *given)},
                   "Ask for more CPUs for each GPU, or move the preparation of data to the GPU."};
}

Found throttled(const Case& job) {
  std::vector<std::string> evidence;
  for (const DeviceUse* use : job.used) {
    const GpuMeasures<Total>& totals = use->totals;
    if (totals.throttled.mean().value_or(0) < 0.1) continue;
    evidence.push_back(
        fmt::format("GPU {}: slowed for {} ({} of the time), at a mean of {} and {}", use->device.number(),
                    format_duration(Seconds(totals.throttled.sum)), percent_text(totals.throttled.mean()),
                    figure_text(totals.sm_clock_mhz.mean(), "MHz"), figure_text(totals.temperature_c.mean(), "C")));
  }
  if (evidence.empty()) return std::nullopt;
  return Diagnosis{"throttled", "Heat or the power supply slowed its GPUs; that is not the user's doing", evidence,
                   "Have the node's cooling and power looked at: gpuward check."};
}

// The first and last stages of a pipeline move half of what the others do, so only less than that is told.
Found uneven_links(const Case& job) {
  constexpr double kLeastBytesPerSecond = 100 << 20;
  std::vector<double> rates;
  for (const DeviceUse* use : job.used) {
    if (const Decimal rate = use->totals.nvlink_bytes_per_s.mean()) rates.push_back(*rate);
  }
  const double usual = median(rates).value_or(0);
  std::vector<std::string> evidence;
  for (const DeviceUse* use : job.used) {
    const Decimal rate = use->totals.nvlink_bytes_per_s.mean();
    if (rates.size() > 2 && usual > kLeastBytesPerSecond && rate && *rate < 0.4 * usual)
      evidence.push_back(
          fmt::format("GPU {}: {}, against a median of {}", use->device.number(), rate_text(rate), rate_text(usual)));
  }
  if (evidence.empty()) return std::nullopt;
  return Diagnosis{"nvlink-uneven", "Not all its GPUs moved as much over NVLink", evidence,
                   "If its ranks do the same work, look at the links: gpuward check, and gpuward peers."};
}

Found thin_work(const Case& job) {
  const Decimal sm = job.totals.sm_activity.mean();
  if (job.waits() || job.is_shared() || !job.totals.utilization.mean() || sm.value_or(1) >= 0.3) return std::nullopt;
  return Diagnosis{"low-sm-activity",
                   "Its GPUs looked busy, but most of their SMs were idle",
                   {job.utilization_text(), "mean SM activity: " + percent_text(sm)},
                   "Its kernels are too small or wait on one another. Try larger batches, and profile it."};
}

Found fits_mig(const Case& job) {
  constexpr double kHeadroom = 1.15;
  if (job.used.size() != 1 || job.record.workload.nodes > 1) return std::nullopt;
  const DeviceUse& use = *job.used.front();
  const Device& device = use.device;
  const Decimal busy = use.totals.sm_activity.mean() ? use.totals.sm_activity.mean() : use.totals.utilization.mean();
  if (!device.has_mig || device.instance || !device.memory_mib || !use.peak_memory_mib || !busy) return std::nullopt;
  const auto model = mig::find_model(device.model.value_or(""), device.memory_mib);
  if (!model) return std::nullopt;
  const mig::Geometry geometry = (*model)->geometry();
  const int all = geometry.slices();
  const auto total_mib = static_cast<double>(*device.memory_mib);
  for (const mig::Profile& profile : geometry.profiles) {
    if (!profile.is_plain() || 2 * profile.slices > all || *busy * kHeadroom * all > profile.slices ||
        *use.peak_memory_mib * kHeadroom > total_mib * profile.size / geometry.memory_slices())
      continue;
    return Diagnosis{
        "fits-mig",
        fmt::format("It would fit the MIG slice {}", profile.name),
        {fmt::format("peak memory: {} of {}", mib_text(use.peak_memory_mib), mib_text(total_mib)),
         fmt::format("mean {}: {}", use.totals.sm_activity.mean() ? "SM activity" : "utilisation", percent_text(busy))},
        fmt::format("Such a slice has {}/{} of the SMs, and leaves the rest to others.", profile.slices, all)};
  }
  return std::nullopt;
}

Found unrequested(const Case& job) {
  Uses taken;
  std::ranges::copy_if(job.used, std::back_inserter(taken), [](const DeviceUse* use) { return !use->is_allocated; });
  if (!job.record.has_allocation || taken.empty()) return std::nullopt;
  const WorkloadKind kind = job.record.workload.ref.kind;
  return Diagnosis{
      "unrequested-gpu",
      "It ran on GPUs that it was not given",
      {"its processes were on " + gpus_text(taken)},
      kind == WorkloadKind::slurm ? "Ask for them with --gres. ConstrainDevices=yes prevents this: gpuward slurm lint."
      : kind == WorkloadKind::pod
          ? "Ask for them in its resource limits or with a resource claim, or the scheduler will give them to others."
          : "Ask for them with --gpus."};
}

}  // namespace

std::vector<Diagnosis> diagnose(const JobRecord& record) {
  Case job{record};
  for (const DeviceUse& use : record.devices) {
    if (use.observed_s < kLeastObservedSeconds) continue;
    if (was_used(use)) {
      job.used.push_back(&use);
      add_each(job.totals, use.totals);
      job.whole_utilization.add(use.whole_utilization);
    } else if (use.observed_s >= use.held_s / 2) {
      job.unused.push_back(&use);
    }
  }
  std::vector<Diagnosis> all;
  const auto add = [&](Found found) {
    if (found) all.push_back(std::move(*found));
    return found.has_value();
  };
  add(struck(record, Strike::Blame::hardware));
  add(struck(record, Strike::Blame::program));
  add(unused_gpus(job));
  const bool waits_for_storage = add(starved_by_storage(job));
  const bool is_starved = add(starved_by_cpu(job)) || waits_for_storage;
  for (const auto rule : {throttled, uneven_links, thin_work, unrequested}) add(rule(job));
  // A starved job needs more, and not less. One that shares its GPU is meant to have only a part.
  if (is_starved || job.is_shared() || add(fits_mig(job)) ||
      job.totals.utilization.mean().value_or(1) >= kIdleBelow / 2)
    return all;
  all.push_back({"mostly-idle",
                 "Its GPUs were idle most of the time",
                 {job.utilization_text()},
                 "Neither its CPUs nor the node's disks were at their limit, as far as they were measured. It may wait "
                 "for the network, a network file system, one busy thread or a person, or have been suspended."});
  return all;
}

}  // namespace gpuward
