#include "rules/test_failures.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "rules/test_speeds.h"

namespace gpuward {
namespace {

using enum Severity;
using Subject = TestTraits::Subject;

// One result's fault, before the faults of links are traced to their GPUs.
struct Fault {
  const TestResult* result;
  Handling handling;
  std::string what;  // follows the name of the GPU or link
  std::string reading;
};

bool is_of_a_link(const TestResult& result) {
  return result.on_host_link || traits_of(result.kind).subject == Subject::link;
}

Fault fault_of_failure(const TestResult& result) {
  const std::string detail = result.detail.value_or("");
  const std::string_view test = name_of(result.kind);
  switch (result.end) {
    case TestEnd::wrong_data:
      if (is_of_a_link(result))
        return {&result, {"test-link-corrupt", critical, Action::service_hardware}, "corrupts data", detail};
      return {&result, {"test-memory", critical, Action::service_hardware}, "has faulty memory: " + detail, ""};
    case TestEnd::wrong_arithmetic:
      return {&result,
              {"test-wrong-result", critical, Action::service_hardware},
              fmt::format("gave wrong results in the {} test", test),
              detail};
    case TestEnd::hung:
      return {&result, {"test-hung", critical, Action::reset_gpu}, fmt::format("hung in the {} test", test), detail};
    case TestEnd::overheated:
      return {&result,
              {"test-overheated", critical, Action::service_hardware},
              fmt::format("overheated in the {} test", test),
              detail};
    default:
      return {
          &result, {"test-gpu-error", critical, Action::reset_gpu}, fmt::format("failed in the {} test", test), detail};
  }
}

Fault fault_of_slowness(const TestResult& result, const Slowness& slowness) {
  const Action action = slowness.severity == critical ? Action::service_hardware : Action::watch;
  const std::string_view unit = traits_of(result.kind).unit;
  return {&result,
          is_of_a_link(result) ? Handling{"test-link-slow", slowness.severity, action}
                               : Handling{"test-slow", slowness.severity, action},
          fmt::format("is slow in the {} test, at {:.0f}% of {}", name_of(result.kind), 100 * slowness.share,
                      slowness.against),
          fmt::format("{:.4g} {}, against {:.4g} for {}", result.speed.value_or(0), unit, slowness.expected,
                      slowness.against)};
}

bool involves(const TestResult& result, const TestDevice& device) {
  return result.device == device || result.peer == device;
}

bool are_alike(const Fault& a, const Fault& b) {
  return a.result->peer && b.result->peer && a.result->kind == b.result->kind &&
         std::string_view(a.handling.id) == std::string_view(b.handling.id);
}

// The end of a link that has the same fault with more peers than the other end has.
std::optional<TestDevice> end_to_blame(const Fault& fault, const std::vector<Fault>& all) {
  const auto count_peers = [&](const TestDevice& device) {
    std::vector<std::string> peers;
    for (const Fault& other : all) {
      const TestResult& result = *other.result;
      if (are_alike(fault, other) && involves(result, device))
        add_once(peers, result.device == device ? result.peer->gpu : result.device.gpu);
    }
    return peers.size();
  };
  const std::size_t of_source = count_peers(fault.result->device);
  const std::size_t of_target = count_peers(*fault.result->peer);
  if (of_source == of_target) return std::nullopt;
  return of_source > of_target ? fault.result->device : fault.result->peer;
}

std::vector<Evidence> evidence_of(const Fault& fault) {
  const TestResult& result = *fault.result;
  std::string source(name_of(result.kind));
  if (result.peer) source += fmt::format(", {} to {}", result.device.label(), result.peer->label());
  if (result.device.mig) source += ", " + *result.device.mig;
  std::vector<Evidence> evidence;
  if (!fault.reading.empty()) evidence.push_back({source, fault.reading});
  for (const std::string& line : result.evidence) evidence.push_back({source, line});
  return evidence;
}

std::optional<StandingFailure> failure_of(const NodeView& view, const Fault& fault, const std::vector<Fault>& all) {
  const TestResult& result = *fault.result;
  const bool needs_time =
      result.end == TestEnd::wrong_data || result.end == TestEnd::wrong_arithmetic || result.end == TestEnd::overheated;
  StandingFailure failure{result.kind, result.device, result.peer,
                          needs_time && result.kind != TestKind::context ? result.seconds : 0};
  std::string what = fault.what;
  const bool is_link_fault = std::string_view(fault.handling.id).starts_with("test-link-");
  if (const auto blamed = result.peer ? end_to_blame(fault, all) : std::nullopt) {
    failure.bad_links_to = {*blamed == result.device ? result.peer->gpu : result.device.gpu};
    failure.device = *blamed;
    failure.peer.reset();
    what = "has a connection to the other GPUs that " + what;
  } else if (is_link_fault) {
    what = fmt::format("has a link to {} that {}", result.peer ? result.peer->label() : "the host", what);
  }
  const auto gpu = view.node.gpu_with_uuid(failure.device.gpu);
  if (!gpu) return std::nullopt;
  failure.finding = view.about_gpu(*gpu, fault.handling, what, "");
  failure.finding.subject = name_of(result.kind);
  failure.finding.test_level = traits_of(result.kind).level;
  if (failure.peer) *failure.finding.subject += " to " + failure.peer->gpu;
  failure.finding.evidence = evidence_of(fault);
  return failure;
}

// Both directions of a link are one failure, and so are all the links of a GPU that is to blame.
bool is_same_failure(const StandingFailure& a, const StandingFailure& b) {
  const bool same_ends =
      (a.device.gpu == b.device.gpu && a.peer == b.peer) || (a.peer == b.device && b.peer == a.device);
  return a.kind == b.kind && a.finding.id == b.finding.id && same_ends;
}

}  // namespace

std::vector<StandingFailure> find_test_failures(const NodeView& view, std::vector<TestResult>& results) {
  constexpr std::size_t kMostEvidence = 8;
  std::vector<Fault> faults;
  for (TestResult& result : results) {
    if (is_failure(result.end)) {
      faults.push_back(fault_of_failure(result));
    } else if (const auto slowness = judge_speed(result, results)) {
      result.end = TestEnd::slow;
      faults.push_back(fault_of_slowness(result, *slowness));
    }
  }
  std::ranges::stable_sort(faults, std::greater{}, [](const Fault& fault) { return fault.handling.severity; });

  std::vector<StandingFailure> failures;
  for (const Fault& fault : faults) {
    auto failure = failure_of(view, fault, faults);
    if (!failure) continue;
    const auto same =
        std::ranges::find_if(failures, [&](const StandingFailure& other) { return is_same_failure(other, *failure); });
    if (same == failures.end()) {
      failures.push_back(std::move(*failure));
      continue;
    }
    for (const std::string& peer : failure->bad_links_to) add_once(same->bad_links_to, peer);
    if (same->finding.evidence.size() < kMostEvidence && !failure->finding.evidence.empty())
      same->finding.evidence.push_back(failure->finding.evidence.front());
  }
  return failures;
}

}  // namespace gpuward
