#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/host_list.h"
#include "base/text.h"
#include "base/units.h"
#include "views/fleet_state_views.h"
#include "views/record_tables.h"
#include "views/report_views.h"

namespace gpuward::fleet {
namespace {

std::string heading(std::string_view name, Verdict verdict, bool is_simulated, const Style& style) {
  constexpr std::array kWords{"HEALTHY", "WARN", "DRAIN", "UNKNOWN"};
  return fmt::format("{}: {}{}\n", style.bold(printable(name)),
                     style.in_colour_of(verdict, kWords.at(static_cast<std::size_t>(verdict))),
                     is_simulated ? " (simulated)" : "");
}

std::int64_t sum_of(const VerdictCounts& counts) {
  return counts.healthy + counts.warn + counts.drain + counts.unknown;
}

// "40: 37 healthy, 3 drain".
std::string counts_text(const VerdictCounts& counts) {
  std::vector<std::string> parts;
  const auto add = [&](std::int64_t count, Verdict verdict) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  };
  add(counts.healthy, Verdict::healthy);
  add(counts.warn, Verdict::warn);
  add(counts.drain, Verdict::drain);
  add(counts.unknown, Verdict::unknown);
  return parts.empty() ? "none" : fmt::format("{}: {}", sum_of(counts), join(parts, ", "));
}

std::string totals_text(const Overview& overview, const Style& style) {
  const std::int64_t out = overview.nodes_out_of_service;
  const FleetSample& use = overview.use;
  std::string text =
      style.labelled("nodes", counts_text(overview.nodes) + (out > 0 ? fmt::format("; {} out of service", out) : "")) +
      style.labelled("GPUs", counts_text(overview.gpus));
  std::vector<std::string> facts{counted(use.held_gpus, "GPU") + " held by jobs"};
  if (use.utilization) facts.push_back("utilisation " + percent_text(use.utilization));
  if (use.power_w)
    facts.push_back(*use.power_w < 1000 ? figure_text(use.power_w, "W") : figure_text(*use.power_w / 1000, "kW"));
  text += style.labelled("use", join(facts, ", "));
  if (use.held_gpus == 0) return text;
  const double share = static_cast<double>(use.idle_held_gpus) / static_cast<double>(use.held_gpus);
  return text +
         style.labelled("waste", fmt::format("{} of those idle now ({})", use.idle_held_gpus, percent_text(share)));
}

std::string next_steps_text(const Attention& attention, const Style& style) {
  const FleetIncident& incident = attention.incident;
  std::string out = style.labelled(
      "incident",
      fmt::format("{}, since {} UTC{}{}{}", incident.id, format_utc(incident.opened_at, "%F %R"),
                  attention.parts > 0 ? ", with " + counted(attention.parts, "part") : "",
                  incident.part_of ? fmt::format(", part of {}", *incident.part_of) : "",
                  incident.silenced_until ? format_utc(*incident.silenced_until, ", silenced until %F %R") : ""));
  if (attention.progress) out += style.labelled("so far", *attention.progress);
  if (attention.next_action.empty()) return out;
  return out + style.labelled(attention.needs_a_person ? "to do" : "next", attention.next_action);
}

// In brief: the node's own view has the evidence.
std::string attention_text(const Overview& overview, const Style& style) {
  constexpr std::size_t kMostShown = 10;
  const auto shown = std::span(overview.attention).first(std::min(overview.attention.size(), kMostShown));
  const std::string silenced =
      overview.silenced_count > 0 ? fmt::format(" ({} silenced)", overview.silenced_count) : "";
  if (shown.empty()) return fmt::format("\nNothing needs attention{}.\n", silenced);
  std::string out = fmt::format(
      "\n{} attention{}:\n",
      counted(overview.attention_count, "incident") + (overview.attention_count == 1 ? " needs" : " need"), silenced);
  for (const Attention& attention : shown) {
    const Finding& finding = attention.incident.finding;
    out +=
        fmt::format("\n{}  {} {}\n{}",
                    style.in_colour_of(verdict_for(finding.severity), fmt::format("{:<10}", name_of(finding.severity))),
                    style.bold(printable(place_of(attention.incident) + ": " + finding.summary)),
                    style.dim(printable(fmt::format("[{}{}]", finding.id, finding.code ? ", " + *finding.code : ""))),
                    next_steps_text(attention, style));
  }
  const std::int64_t more = overview.attention_count - std::ssize(shown);
  return more > 0 ? out + fmt::format("\n{} more; --json has up to 100\n", more) : out;
}

std::string state_of(const NodeRow& row) {
  if (row.standing != Standing::joined) return std::string(name_of(row.standing));
  if (row.is_silent) return "silent";
  if (!row.life_cycle) return "";
  if (row.drain && row.drain->by == Drain::By::another) return "taken out";
  return row.drain && row.life_cycle->phase == Phase::in_service ? "drained"
                                                                 : std::string(name_of(row.life_cycle->phase));
}

std::string why_of(const NodeRow& row) {
  if (!row.drain || row.drain->by == Drain::By::gpuward || row.is_silent) return row.headline.value_or("");
  return row.headline ? fmt::format("{}; {}", row.drain->reason, *row.headline) : row.drain->reason;
}

// Nodes about which there is the same to say share a row.
std::string unwell_text(const FleetState& state, const Style& style) {
  constexpr std::size_t kMostRows = 20;
  constexpr std::size_t kMostNamesInARow = 64;
  if (state.unwell.empty()) return "";
  Table rows{{"Nodes", "State", "Why", "Verdict"}};
  std::vector<std::vector<std::string>> names;
  std::vector<Verdict> verdicts;
  std::int64_t left_out = sum_of(state.overview.nodes) - state.overview.nodes.healthy;
  for (const NodeRow& node : state.unwell) {
    const std::vector<std::string> row{"", state_of(node), why_of(node), std::string(name_of(node.verdict))};
    const auto group = static_cast<std::size_t>(std::find(rows.begin() + 1, rows.end(), row) - rows.begin() - 1);
    if (group == kMostRows) continue;
    if (group == names.size()) {
      rows.push_back(row);
      names.emplace_back();
      verdicts.push_back(node.verdict);
    }
    names[group].push_back(node.name);
    if (node.verdict != Verdict::healthy) --left_out;
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string list = compress_host_list(names[i]);
    rows[i + 1][0] = list.size() <= kMostNamesInARow || names[i].size() == 1
                         ? list
                         : fmt::format("{} and {} more", names[i].front(), names[i].size() - 1);
  }
  return '\n' + verdict_table(rows, verdicts, style) +
         (left_out > 0 ? fmt::format("{} more that are not healthy\n", left_out) : "");
}

std::string facts_text(const NodeDetail& node, const Style& style) {
  const NodeRow& row = node.row;
  std::string out;
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) out += style.labelled(label, text);
  };
  add("state", state_of(row) + (node.is_paused ? " (its agent is paused)" : ""));
  if (row.drain && !row.is_silent) add("reason", row.drain->reason);
  add("heard", row.heard_at ? format_utc(static_cast<std::int64_t>(*row.heard_at), "%F %T UTC") : "never");
  add("cluster", row.cluster.value_or(""));
  add("driver", row.driver.value_or(""));
  add("agent", node.agent_version);
  if (node.dropped_records > 0) add("lost", counted(node.dropped_records, "record") + " that never reached a hub");
  for (const Silence& silence : node.silences) {
    add("silenced",
        fmt::format("{}until {} UTC by {}: {}", silence.incident ? fmt::format("incident {} ", *silence.incident) : "",
                    format_utc(silence.until, "%F %R"), silence.by, silence.reason));
  }
  add("problem", node.problem.value_or(""));
  return out;
}

std::string gpus_text(const std::vector<GpuState>& gpus, const Style& style) {
  if (gpus.empty()) return "";
  Table rows{{"GPU", "Name", "Serial", "Util", "Memory", "Power", "Temp", "Job", "User", "Group", "Verdict"}};
  std::vector<Verdict> verdicts;
  for (const auto& [gpu, now, lab_group] : gpus) {
    const PeerSample& readings = now.readings;
    rows.push_back({gpu.index ? std::to_string(*gpu.index) : "", gpu.name.value_or(""), gpu.serial.value_or(""),
                    percent_text(readings.utilization), mib_text(readings.memory_mib),
                    figure_text(readings.power_w, "W"), figure_text(readings.temperature_c, "C"), now.job.value_or(""),
                    now.user.value_or(""), lab_group.value_or(""), std::string(name_of(gpu.verdict))});
    verdicts.push_back(gpu.verdict);
  }
  return '\n' + verdict_table(rows, verdicts, style);
}

std::string latest_steps_text(const std::vector<NodeStep>& newest_first, const Style& style) {
  constexpr std::size_t kMostShown = 5;
  std::vector<Step> steps;
  for (std::size_t i = std::min(newest_first.size(), kMostShown); i > 0; --i) steps.push_back(newest_first[i - 1].step);
  return steps.empty() ? "" : '\n' + plain_table(step_rows(steps), style);
}

}  // namespace

std::string render_overview_text(const FleetState& state, const Style& style) {
  const Overview& overview = state.overview;
  const std::string top = heading("Fleet", state.verdict(), overview.is_simulated, style) +
                          (overview.problem ? style.labelled("problem", *overview.problem) : "");
  if (sum_of(overview.nodes) == 0) return top + "\nNo node has joined.\n";
  return top + totals_text(overview, style) + attention_text(overview, style) + unwell_text(state, style);
}

std::string render_node_text(const NodeDetail& node, bool is_simulated, const Style& style) {
  std::string out = heading(node.row.name, node.row.verdict, is_simulated, style) + facts_text(node, style);
  for (const Attention& attention : node.attention) {
    Finding finding = detached(attention.incident.finding);
    // The next action takes the place of the finding's advice.
    if (contains(attention.next_action, finding.fix)) finding.action = Action::none;
    out += finding_text(finding, {}, style) + next_steps_text(attention, style);
  }
  return out + gpus_text(node.gpus, style) + latest_steps_text(node.steps, style) +
         list_text("Not checked:", node.unchecked, style);
}

}  // namespace gpuward::fleet
