#include "usage/peers/wording.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "rules/advice.h"
#include "usage/peers/allowances.h"

namespace gpuward::peers {
namespace {

constexpr auto kReasons = std::to_array<std::pair<std::int64_t, std::string_view>>({
    {clock_reason::kClocksSet, "a clock setting"},
    {clock_reason::kPowerCap, "the power cap"},
    {clock_reason::kSoftwareThermal | clock_reason::kHardwareThermal, "heat"},
    {clock_reason::kPowerBrake, "the power brake"},
    {clock_reason::kHardwareSlowdown, "a hardware slowdown"},
});

double own_value(const Difference& difference) {
  return *(difference.gpu->typical.*difference.gauge->measure);
}

double peers_value(const Difference& difference) {
  return *(difference.peers.*difference.gauge->measure);
}

std::string against(const Gauge& gauge, double own, double peers) {
  return fmt::format("{} against {}", with_unit(gauge, own), with_unit(gauge, peers));
}

std::string what_it_does(const Difference& difference) {
  const Gauge& gauge = *difference.gauge;
  const double gap = std::abs(own_value(difference) - peers_value(difference));
  const double percent = 100 * gap / std::max(peers_value(difference), 1.0);
  if (&gauge == &kSmClock) return fmt::format("runs {:.0f}% slower", percent);
  if (&gauge == &kMemoryClock) return fmt::format("runs its memory {:.0f}% slower", percent);
  if (&gauge == &kPower) return fmt::format("draws {:.0f}% more power", percent);
  if (&gauge == &kTemperature) return fmt::format("runs {:.0f} C hotter", gap);
  return fmt::format("moves {:.0f}% less over {}", percent, gauge.name);
}

std::string basis_of(const Difference& difference) {
  const Profile& gpu = *difference.gpu;
  return fmt::format("going by {} {} {}; {}{} under load", difference.peer_count,
                     gpu.gpu->model ? "other " + *gpu.gpu->model : "others",
                     gpu.job ? "in job " + *gpu.job : "under like load, with no job known",
                     counted(static_cast<std::int64_t>(gpu.samples), "sample"),
                     gpu.span_s ? " in " + format_duration(Seconds(*gpu.span_s)) : "");
}

std::string state_of(const Difference& difference) {
  const PeerSample& own = difference.gpu->typical;
  std::vector<std::string> facts;
  for (const Gauge* gauge : {&kSmClock, &kPower, &kTemperature}) {
    if (gauge != difference.gauge && own.*gauge->measure && difference.peers.*gauge->measure)
      facts.push_back(against(*gauge, *(own.*gauge->measure), *(difference.peers.*gauge->measure)));
  }
  if (own.utilization && difference.peers.utilization)
    facts.push_back(
        fmt::format("{:.0f}% busy against {:.0f}%", 100 * *own.utilization, 100 * *difference.peers.utilization));
  for (const auto& [bits, words] : kReasons) {
    if (difference.gauge == &kSmClock && (own.clock_reasons.value_or(0) & bits) != 0)
      facts.push_back(fmt::format("held back by {}", words));
  }
  return join(facts, ", ");
}

// A lower limit explains a lower clock, and a higher one more power.
bool is_due_to_limit(const Difference& difference) {
  const PeerSample& own = difference.gpu->typical;
  return has_other_limit(own, difference.peers) &&
         difference.gauge == (own.power_limit_w < difference.peers.power_limit_w ? &kSmClock : &kPower);
}

void advise(const Difference& middle, bool is_node, Finding& finding) {
  const PeerGpu& gpu = *middle.gpu->gpu;
  finding.action = is_due_to_limit(middle) ? Action::fix_config : Action::watch;
  finding.clears_when = clears_when_for(finding.id, finding.action);
  if (finding.action == Action::watch) {
    finding.fix = fix_for(finding.id, finding.action, "");
  } else {
    const std::string device = gpu.uuid.value_or(gpu.pci ? gpu.pci->text() : std::to_string(gpu.index.value_or(0)));
    finding.summary += fmt::format(", and its power limit is {}",
                                   against(kPower, *middle.gpu->typical.power_limit_w, *middle.peers.power_limit_w));
    finding.fix = fmt::format("Unless the limit is meant to differ, run: nvidia-smi {}-pl {:.0f}.",
                              is_node ? "" : fmt::format("-i {} ", device), *middle.peers.power_limit_w);
  }
  if (!finding.from_one_look) return;
  const std::size_t looks = middle.gpu->samples;
  finding.summary += looks == 1 ? " (from one look only)" : fmt::format(" (from {} looks only)", looks);
  finding.fix = fmt::format("It may be passing: confirm it with {} or more samples. {}", kParts, finding.fix);
}

}  // namespace

std::string with_unit(const Gauge& gauge, double value) {
  return fmt::format("{:.{}f} {}", value / gauge.per_unit, gauge.per_unit > 1 ? 1 : 0, gauge.unit);
}

PeerFinding describe(std::vector<const Difference*> differences, const std::vector<const Difference*>& also) {
  const bool is_node = differences.size() > 1;
  std::vector<Gpu> gpus;
  for (const Difference* difference : differences) gpus.push_back(difference->gpu->gpu->identity());
  // A node's figures are those of its median outlier.
  std::erase_if(differences, [](const Difference* each) { return !each->is_outlier; });
  std::ranges::stable_sort(differences, {}, [](const Difference* each) { return own_value(*each); });
  const Difference& middle = *differences[differences.size() / 2];
  const Gauge& gauge = *middle.gauge;
  const PeerGpu& gpu = *middle.gpu->gpu;

  Finding finding{
      .id = std::string(gauge.finding), .severity = Severity::warning, .from_one_look = middle.gpu->is_brief()};
  if (is_node) {
    finding.subject = gpu.node;
    for (GpuRef ref = 0; ref < gpus.size(); ++ref) finding.also_affects.push_back(ref);
  } else {
    finding.gpu = 0;
    finding.uuid = gpu.uuid;
    finding.pci = gpu.pci;
  }
  const std::string figures = against(gauge, own_value(middle), peers_value(middle));
  finding.summary = fmt::format("{} {} than its peers: {}",
                                is_node ? "Node " + gpu.node : fmt::format("{} of {}", gpus[0].label(), gpu.node),
                                what_it_does(middle), figures);
  for (const Difference* other : also) {
    if (other->gpu == middle.gpu) finding.summary += ", and " + what_it_does(*other);
  }
  finding.evidence.push_back({gpu.source, fmt::format("{} {}, {}", gauge.name, figures, basis_of(middle))});
  if (std::string state = state_of(middle); !state.empty()) finding.evidence.push_back({gpu.source, std::move(state)});
  advise(middle, is_node, finding);
  return {.finding = std::move(finding),
          .node = gpu.node,
          .gpus = std::move(gpus),
          .job = middle.gpu->job,
          .gauge = &gauge,
          .value = own_value(middle),
          .peers_value = peers_value(middle),
          .peers = middle.peer_count,
          .samples = middle.gpu->samples};
}

}  // namespace gpuward::peers
