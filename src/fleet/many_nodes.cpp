#include "fleet/many_nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "fleet/silent_nodes.h"

namespace gpuward::fleet {
namespace {

struct Part {
  std::int64_t at = 0;
  const FleetIncident* incident = nullptr;
};
using Parts = std::vector<Part>;
using Cause = std::pair<std::string_view, std::string_view>;  // a finding's id and code

struct Whole {
  const FleetIncident* stored = nullptr;
  Parts parts;
  bool has_grown = false;
};

// The wholes of one cause, by id, and its incidents that are part of none.
struct Kin {
  std::map<std::int64_t, Whole> wholes;
  Parts loose;
};

// The hub's other findings open when it gets round to looking, which says nothing of when they began.
bool can_be_a_part(const FleetIncident& incident) {
  return incident.node && !incident.cleared_at &&
         (!incident.is_found_by_hub || incident.key.starts_with(kSilentFamily));
}

// A node's clock may be ahead.
std::int64_t time_of(const FleetIncident& incident) {
  const auto received = static_cast<std::int64_t>(incident.received_at);
  return received > 0 ? std::min(incident.opened_at, received) : incident.opened_at;
}

std::map<Cause, Kin> sort_by_cause(const LiveFleet& fleet, const OpenIncidents& open) {
  std::map<std::int64_t, const FleetIncident*> wholes;
  for (const auto& [key, whole] : open) wholes.emplace(whole->id, whole);
  std::map<Cause, Kin> by_cause;
  for (const auto& [id, incident] : fleet.incidents()) {
    if (!can_be_a_part(incident)) continue;
    const Finding& finding = incident.finding;
    Kin& kin = by_cause[{finding.id, finding.code ? std::string_view(*finding.code) : std::string_view()}];
    const auto whole = wholes.find(incident.part_of.value_or(-1));
    Parts& parts = whole == wholes.end()
                       ? kin.loose
                       : kin.wholes.try_emplace(whole->first, Whole{whole->second}).first->second.parts;
    parts.push_back({time_of(incident), &incident});
  }
  return by_cause;
}

// An incident's code can change, and it is a part all the same. Its whole goes with the cause that most parts have.
void reunite_wholes(std::map<Cause, Kin>& by_cause) {
  std::map<std::int64_t, Whole*> largest;
  for (auto& [cause, kin] : by_cause) {
    for (auto& [id, whole] : kin.wholes) {
      Whole*& kept = largest[id];
      if (kept == nullptr || whole.parts.size() > kept->parts.size()) kept = &whole;
    }
  }
  for (auto& [cause, kin] : by_cause) {
    for (auto& [id, whole] : kin.wholes) {
      if (Whole* kept = largest[id]; kept != &whole) {
        kept->parts.insert(kept->parts.end(), whole.parts.begin(), whole.parts.end());
        whole.parts.clear();
      }
    }
    std::erase_if(kin.wholes, [](const auto& entry) { return entry.second.parts.empty(); });
  }
}

// `loose` is in order of time. Each that joins lets the whole reach further.
void take_in(Parts& loose, Whole& whole) {
  const auto ends = std::ranges::minmax(whole.parts, {}, &Part::at);
  const auto first = std::ranges::lower_bound(loose, ends.min.at - kWaveSeconds, {}, &Part::at);
  auto last = first;
  for (std::int64_t latest = ends.max.at; last != loose.end() && last->at <= latest + kWaveSeconds; ++last)
    latest = std::max(latest, last->at);
  whole.has_grown = first != last;
  whole.parts.insert(whole.parts.end(), first, last);
  loose.erase(first, last);
}

// Takes the earliest of them that are on enough nodes within the span of a wave.
std::optional<Whole> take_a_wave(Parts& loose, std::size_t enough) {
  if (loose.size() < enough) return std::nullopt;
  std::unordered_map<std::string_view, std::size_t> on_node;
  auto first = loose.begin();
  for (auto last = first; last != loose.end(); ++last) {
    ++on_node[*last->incident->node];
    for (; first->at < last->at - kWaveSeconds; ++first) {
      if (--on_node[*first->incident->node] == 0) on_node.erase(*first->incident->node);
    }
    if (on_node.size() < enough) continue;
    Whole whole{.parts = {first, last + 1}};
    loose.erase(loose.begin(), last + 1);
    take_in(loose, whole);
    return whole;
  }
  return std::nullopt;
}

std::vector<std::string_view> nodes_of(const Parts& parts) {
  std::vector<std::string_view> nodes;
  for (const Part& part : parts) nodes.emplace_back(*part.incident->node);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

// If enough were left for a wave, they would be one again at once.
bool has_mostly_recovered(const Whole& whole, std::size_t enough) {
  std::unordered_set<std::string_view> left;
  for (const Part& part : whole.parts) {
    left.insert(*part.incident->node);
    if (left.size() >= enough) return false;
  }
  return 2 * left.size() < whole.stored->nodes.size();
}

const Finding& worst_of(const Parts& parts) {
  const auto weight = [](const Part& part) {
    return std::pair(part.incident->finding.severity, part.incident->finding.action);
  };
  return std::ranges::max(parts, {}, weight).incident->finding;
}

Wave wave_of(const Whole& whole) {
  Wave wave{.example = worst_of(whole.parts)};
  for (const Part& part : whole.parts) wave.parts.push_back(part.incident->id);
  for (const std::string_view node : nodes_of(whole.parts)) wave.nodes.emplace_back(node);
  if (whole.stored != nullptr) wave.earlier = as_found(*whole.stored);
  wave.key = wave.earlier ? wave.earlier->key : fmt::format("{}{}", kManyFamily, std::ranges::min(wave.parts));
  return wave;
}

}  // namespace

std::size_t nodes_for_a_wave(std::size_t nodes_in_fleet) {
  return std::max<std::size_t>(3, static_cast<std::size_t>(2.001 + 0.18 * std::sqrt(nodes_in_fleet)));
}

std::optional<std::vector<Wave>> waves_if_changed(const LiveFleet& fleet) {
  const std::size_t enough = nodes_for_a_wave(fleet.nodes().size());
  const OpenIncidents open = open_incidents_in(fleet, kManyFamily);
  std::map<Cause, Kin> by_cause = sort_by_cause(fleet, open);
  reunite_wholes(by_cause);
  std::vector<Whole> wholes;
  for (auto& [cause, kin] : by_cause) {
    std::ranges::sort(kin.loose, {}, &Part::at);
    for (auto& [id, whole] : kin.wholes) {
      take_in(kin.loose, whole);
      if (!has_mostly_recovered(whole, enough)) wholes.push_back(std::move(whole));
    }
    while (auto whole = take_a_wave(kin.loose, enough)) wholes.push_back(std::move(*whole));
  }
  const auto is_as_stored = [](const Whole& whole) {
    return whole.stored != nullptr && !whole.has_grown &&
           whole.stored->finding.severity == worst_of(whole.parts).severity;
  };
  if (wholes.size() == open.size() && std::ranges::all_of(wholes, is_as_stored)) return std::nullopt;
  std::vector<Wave> waves;
  for (const Whole& whole : wholes) waves.push_back(wave_of(whole));
  return waves;
}

}  // namespace gpuward::fleet
