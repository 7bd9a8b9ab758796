#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "views/replay_views.h"

namespace gpuward {
namespace {

std::string exact_time(double seconds) {
  constexpr auto kUnits = std::to_array<std::pair<double, char>>({{86400, 'd'}, {3600, 'h'}, {60, 'm'}});
  for (const auto& [length, unit] : kUnits) {
    if (seconds > 0 && std::fmod(seconds, length) == 0) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
}

std::string hours(double value) {
  return fmt::format("{:.{}f}", value, value > 0 && value < 100 ? 1 : 0);
}

std::string describe_streaks(const RecordedFigures& recorded) {
  constexpr std::array kOrdinals{"a node's first outage", "its second", "its third", "later ones"};
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < kOrdinals.size(); ++i) {
    const auto [outages, repeated] = recorded.streaks.at(i);
    if (outages > 0) parts.push_back(fmt::format("{} of {} times after {}", repeated, outages, kOrdinals.at(i)));
  }
  if (recorded.repeats == 0) return "none";
  return fmt::format("{}. Counting outages within {}: {}", recorded.repeats, exact_time(recorded.streak_window.count()),
                     join(parts, ", "));
}

std::string data_part(const Replay& replay, const Style& style) {
  const RecordedFigures& recorded = replay.recorded;
  std::string out = style.bold("What the trace shows") + '\n';
  out += style.labelled("faults", fmt::format("{} on {}, over {}", recorded.faults, counted(replay.nodes_seen, "node"),
                                              format_duration(replay.span)));
  out += style.labelled("lost", fmt::format("{} node-hours, with at most {} out at once", hours(recorded.hours_out),
                                            counted(recorded.most_out, "node")));
  out += style.labelled("repeats", describe_streaks(recorded));
  const auto note = [&](std::string_view label, std::int64_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) out += style.labelled(label, fmt::format("{}{}", counted(count, noun), rest));
  };
  note("unended", recorded.unended, "fault", ", taken to last until the trace ends");
  note("left out", replay.left_out.stray_ends, "end", " with no start");
  note("left out", replay.left_out.duplicates, "duplicate", "");
  note("left out", replay.left_out.warnings, "incident", " below critical");
  note("left out", std::ssize(replay.left_out.files), "file", " with no trace");
  return out;
}

std::string policies_part(const Replay& replay, const Style& style) {
  const auto drain_number = [](std::int64_t at) { return at == kNever ? "never" : std::to_string(at); };
  Table rows{
      {"POLICY", "MODE", "CAP", "WINDOW", "DEEP", "HOLD", "LOST", "FAULTY", "REPEATS", "FOUND", "CAP HIT", "PEOPLE"}};
  for (const auto& [name, policy, cap, figures] : replay.policies) {
    const bool drains = policy.mode != Mode::report;
    rows.push_back({name, std::string(name_of(policy.mode)), drains ? std::to_string(cap) : "",
                    drains ? exact_time(policy.repeat_window.count()) : "",
                    policy.mode == Mode::full ? drain_number(policy.deep_test_at) : "",
                    drains ? drain_number(policy.hold_at) : "", hours(figures.hours_lost()),
                    hours(figures.hours_faulty), std::to_string(figures.repeats_in_service),
                    std::to_string(figures.repeats_found), std::to_string(figures.cap_hits),
                    std::to_string(figures.people_needed)});
  }
  return style.bold("What each policy would have done, if the assumptions below hold") + '\n' +
         plain_table(rows, style) + '\n' +
         style.labelled("DEEP", "the drain within WINDOW at which a node gets a level 3 test; at HOLD it is held") +
         style.labelled("LOST", "node-hours out of service, or in service with a fault; FAULTY is the latter alone") +
         style.labelled("REPEATS", "repeat faults that met the node back in service") +
         style.labelled("FOUND", "repeats assumed to be found ahead; the rest began while the node was still out") +
         style.labelled("CAP HIT", "times that the cap kept a faulty node in service") +
         style.labelled("PEOPLE", "times that a person was called");
}

std::string assumptions_part(const Replay& replay, const Style& style) {
  Table options{{"OPTION", "VALUE", "MEANING"},
                {"--nodes", std::to_string(replay.nodes),
                 replay.assumptions.nodes ? "The size of the fleet"
                                          : "Only those in the trace: give the real size, as the cap depends on it"}};
  for (const Assumption& each : kAssumptions) {
    options.push_back(
        {fmt::format("--{}", each.option), format_assumption(each, replay.assumptions), std::string(each.meaning)});
  }
  std::string out = style.bold("What is assumed, since a trace cannot show what would have happened") + '\n' +
                    plain_table(options, style) + '\n';
  Table classes{{"CLASS", "FAULTS", "CURABLE", "ACTION (--actions)"}};
  for (const FaultClass& kind : replay.classes) {
    classes.push_back(
        {kind.name, std::to_string(kind.faults), std::to_string(kind.curable), std::string(name_of(kind.action))});
  }
  if (!replay.classes.empty()) out += plain_table(classes, style) + '\n';
  for (const std::string_view text : kFixedAssumptions)
    out += style.labelled(text == kFixedAssumptions[0] ? "always" : "", text);
  return out;
}

}  // namespace

std::string format_assumption(const Assumption& assumption, const Assumptions& values) {
  const double value = values.*assumption.value;
  return assumption.is_share ? fmt::format("{}", value) : exact_time(value);
}

std::string render_replay_text(const Replay& replay, const Style& style) {
  return data_part(replay, style) + '\n' + policies_part(replay, style) + '\n' + assumptions_part(replay, style);
}

}  // namespace gpuward
