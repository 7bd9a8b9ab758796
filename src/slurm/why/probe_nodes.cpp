#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/node_survey.h"

namespace gpuward::why_job {
namespace {

using Candidates = std::vector<const Candidate*>;

constexpr std::size_t kMostGroups = 8;
constexpr std::int64_t kLongestWait = 30 * 86400;

std::string host_list_of(const Candidates& candidates) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Candidate* each : candidates) names.push_back(each->node->name);
  return compress_host_list(names);
}

// For a sentence. The JSON has the whole list.
std::string shortened(const std::string& list, std::size_t count) {
  constexpr std::size_t kLongest = 100;
  return list.size() <= kLongest ? list : fmt::format("{}... ({} nodes)", list.substr(0, kLongest), count);
}

std::string few_names_of(const Candidates& candidates) {
  return shortened(host_list_of(candidates), candidates.size());
}

std::string state_of(const Node& node) {
  return node.state.empty() ? "drained or down" : node.state;
}

std::string why_of(const Candidate& candidate) {
  if (candidate.fit == Fit::out_of_service) return candidate.node->reason;
  if (candidate.fit != Fit::reserved) return candidate.why;
  if (candidate.reservation == nullptr) return "is reserved";
  const auto& [name, reservation] = *candidate.reservation;
  return fmt::format("is in {}reservation {}, from {} to {}",
                     list_holds(reservation.flags, "MAINT") ? "the maintenance " : "", name,
                     time_text(reservation.start), time_text(reservation.end));
}

// A line for each group of nodes that are alike, the largest first.
void describe(const Candidates& candidates, std::vector<std::string>& lines, std::vector<NodesInTheWay>& nodes) {
  std::map<std::pair<std::string, std::string>, Candidates> alike;
  for (const Candidate* each : candidates)
    alike[{why_of(*each), each->fit == Fit::out_of_service ? each->node->state : ""}].push_back(each);
  std::vector<Candidates> groups;
  groups.reserve(alike.size());
  for (auto& [key, group] : alike) groups.push_back(std::move(group));
  std::ranges::sort(groups, [](const Candidates& a, const Candidates& b) {
    return a.size() != b.size() ? a.size() > b.size() : a[0] < b[0];
  });

  std::size_t left_out = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Candidate& first = *groups[i][0];
    const bool is_out = first.fit == Fit::out_of_service;
    nodes.push_back({host_list_of(groups[i]), is_out || groups[i].size() == 1 ? first.node->state : "", why_of(first)});
    if (i >= kMostGroups) {
      left_out += groups[i].size();
      continue;
    }
    std::string why = why_of(first);
    if (is_out) why = fmt::format("is {}{}{}", state_of(*first.node), why.empty() ? "" : ": ", why);
    if (is_out && groups[i].size() == 1 && !first.node->reason_set.empty())
      why += fmt::format(" (set by {})", first.node->reason_set);
    lines.push_back(fmt::format("{}{} {}.", groups[i].size() > 1 ? "Each of " : "", few_names_of(groups[i]), why));
  }
  if (left_out > 0)
    lines.push_back(fmt::format("--json lists {} more.", counted(static_cast<std::int64_t>(left_out), "node")));
}

// Why the nodes that got further than `fit` do not suffice.
std::string shortage(const NodeSurvey& survey, Fit fit, std::string_view stopped_as, std::string_view rest_as) {
  const Candidates stopped = survey.stopped_at(fit);
  if (!stopped.empty() && stopped[0]->is_required)
    return fmt::format("It requires {}, which {} {}", few_names_of(stopped), stopped.size() == 1 ? "is" : "are",
                       stopped_as);
  const auto next = static_cast<Fit>(static_cast<int>(fit) + 1);
  if (std::string lack; !survey.suffices(next, &lack) && !lack.empty())
    return fmt::format("Of the nodes that are {}, {}", rest_as, lack);
  const auto left = std::ranges::count_if(survey.candidates, [&](const Candidate& c) { return c.fit > fit; }) +
                    std::ssize(survey.unseen);
  if (left == 0)
    return fmt::format("Every node that {} is {}",
                       fit == Fit::unfit            ? "it may use"
                       : fit == Fit::out_of_service ? "could run it"
                                                    : "is left for it",
                       stopped_as);
  return fmt::format("It needs {}, and only {} {} {}", counted(survey.request.nodes, "node"), left,
                     left == 1 ? "is" : "are", rest_as);
}

Hindrance unsatisfiable(const NodeSurvey& survey, const Place& place) {
  Hindrance found{.cause = WaitCause::request_unsatisfiable,
                  .waiting = Waiting::futile,
                  .fix = "Cancel it, and submit it with a request that these nodes can meet, or to another partition."};
  found.summary = fmt::format("No nodes of partition {} can ever meet its request", place.name);
  if (!survey.barred.empty()) {
    found.details.push_back(
        fmt::format("It requires {}, which it also excludes or which its partition or reservation lacks.",
                    shortened(compress_host_list(survey.barred), survey.barred.size())));
  } else if (survey.candidates.empty() && survey.unseen.empty()) {
    found.details.emplace_back("The partition has no nodes that it may use.");
  } else {
    found.details.push_back(shortage(survey, Fit::unfit, "unfit for it", "fit for it") + '.');
  }
  describe(survey.stopped_at(Fit::unfit), found.details, found.nodes);
  return found;
}

Hindrance out_of_service(const Inquiry& inquiry, const NodeSurvey& survey) {
  const Candidates stopped = survey.stopped_at(Fit::out_of_service);
  // Only a drain, or a node set down, is sure to need a person.
  const bool may_return = std::ranges::all_of(stopped, [](const Candidate* each) {
    const Node& node = *each->node;
    return node.is("REBOOT_REQUESTED") || node.is("REBOOT_ISSUED") ||
           (!node.state.empty() && !contains(node.state, "DRAIN") && !node.is("DOWN") && !node.is("FAIL") &&
            !node.is("FUTURE"));
  });
  Hindrance found{.cause = WaitCause::nodes_unavailable,
                  .waiting = may_return ? Waiting::may_help : Waiting::futile,
                  .summary = shortage(survey, Fit::out_of_service, "out of service", "in service")};
  describe(stopped, found.details, found.nodes);
  const bool is_named = !stopped.empty() && stopped[0]->is_required;
  const std::string names = host_list_of(stopped);
  found.fix = fmt::format(
      "{} Once the cause is repaired, an administrator can run: scontrol update nodename={} state=resume",
      is_named ? fmt::format("Let it use other nodes (scontrol update jobid={} reqnodelist=).", inquiry.id())
               : "Ask for fewer or other nodes.",
      names == few_names_of(stopped) ? shell_word(names) : "NODES");
  return found;
}

Hindrance reserved(const Inquiry& inquiry, const NodeSurvey& survey) {
  const Candidates stopped = survey.stopped_at(Fit::reserved);
  Number start;
  Number end;
  for (const Candidate* each : stopped) {
    if (each->reservation == nullptr) continue;
    start = std::min(start.value_or(kHuge), each->reservation->second.start.value_or(0));
    end = std::max(end, each->reservation->second.end);
  }
  const std::int64_t minutes_left = start && inquiry.now ? (*start - *inquiry.now) / 60 - 1 : 0;
  Hindrance found{
      .cause = WaitCause::nodes_reserved,
      .waiting = end && inquiry.now && *end - *inquiry.now < kLongestWait ? Waiting::helps : Waiting::may_help,
      .summary = shortage(survey, Fit::reserved,
                          minutes_left > 0 ? "reserved before its time limit would end" : "reserved", "not reserved"),
      .fix = end ? fmt::format("Wait until {}.", inquiry.when(*end)) : "Wait for the reservation to end."};
  describe(stopped, found.details, found.nodes);
  if (minutes_left > 0)
    found.fix += fmt::format(" Or, so that it ends before the reservation, run: scontrol update jobid={} timelimit={}",
                             inquiry.id(), minutes_text(minutes_left));
  return found;
}

void note_gaps(const Inquiry& inquiry, const NodeSurvey& survey) {
  constexpr std::string_view kCommand = "scontrol -d show node";
  const bool has_rows =
      std::ranges::any_of(survey.candidates, [](const Candidate& c) { return c.node->origin.is_row; });
  if (!survey.unseen.empty()) {
    inquiry.lacks("nodes", "the state of " + shortened(compress_host_list(survey.unseen), survey.unseen.size()),
                  kCommand);
  } else if (has_rows || (survey.candidates.empty() && !survey.is_complete)) {
    inquiry.lacks("nodes", has_rows ? "the nodes' details" : "the state of the nodes", kCommand);
  }
  if (survey.gres_use_unknown) inquiry.lacks("gres", "which GPUs are in use", kCommand);
  if (!inquiry.cluster.reservations_seen)
    inquiry.lacks("reservations", "the reservations", "scontrol show reservation");
  if (contains(inquiry.job.features, "*"))
    add_once(inquiry.unchecked, Unchecked{"features", "counts in a constraint are not evaluated"});
  std::size_t doubts = 0;
  for (const Candidate& each : survey.candidates) {
    if (!each.node->origin.doubt.empty() && ++doubts <= 3)
      add_once(inquiry.unchecked, Unchecked{"node " + each.node->name, each.node->origin.doubt});
  }
}

}  // namespace

void probe_nodes(const Inquiry& inquiry, const Place& place, Findings& findings) {
  const NodeSurvey survey(inquiry, place);
  note_gaps(inquiry, survey);
  describe(survey.stopped_at(Fit::out_of_service), findings.node_notes, findings.nodes_out);
  describe(survey.stopped_at(Fit::reserved), findings.node_notes, findings.nodes_out);
  // sinfo -R lists no healthy nodes, so it cannot show that there are none.
  const bool has_states =
      std::ranges::any_of(survey.candidates, [](const Candidate& c) { return !c.node->state.empty(); });
  if (!survey.is_complete &&
      (!has_states || std::ssize(survey.candidates) + std::ssize(survey.unseen) < survey.request.nodes))
    return;

  Hindrance found;
  if (!survey.barred.empty() || !survey.suffices(Fit::out_of_service)) {
    const bool is_said = std::ranges::count(findings.obstacles, WaitCause::partition_node_limit, &Hindrance::cause) > 0;
    if (is_said) return;
    found = unsatisfiable(survey, place);
  } else if (!survey.suffices(Fit::reserved)) {
    found = out_of_service(inquiry, survey);
  } else if (!survey.suffices(Fit::busy)) {
    found = reserved(inquiry, survey);
  } else {
    findings.has_nodes = survey.unseen.empty();
    if (survey.suffices(Fit::free)) {
      if (findings.has_nodes && !survey.gres_use_unknown && !inquiry.job.origin.is_row &&
          !survey.candidates.front().node->origin.is_row)
        findings.node_notes.insert(
            findings.node_notes.begin(),
            fmt::format("There is room for it now on {}, unless that is kept for a job ahead of it.",
                        few_names_of(survey.stopped_at(Fit::free))));
      return;
    }
    found = {.cause = WaitCause::resources,
             .waiting = Waiting::helps,
             .summary = shortage(survey, Fit::busy, "too busy", "free enough"),
             .fix = "Wait, or ask for less."};
    describe(survey.stopped_at(Fit::busy), found.details, found.nodes);
  }
  // For Resources, Slurm has found nodes that will do, so the input must lack them.
  if (!survey.is_complete && inquiry.stated == WaitCause::resources && found.cause != WaitCause::resources) return;
  found.certain = survey.is_complete;
  findings.obstacles.push_back(std::move(found));
}

}  // namespace gpuward::why_job
