#include "fleet/live_fleet.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::fleet {
namespace {

std::size_t end_of_digits(std::string_view text, std::size_t from) {
  while (from < text.size() && is_digit(text[from])) ++from;
  return from;
}

bool has_same_gpus(const NodeProfile& a, const NodeProfile& b) {
  return std::ranges::equal(a.gpus, b.gpus, {}, &GpuProfile::uuid, &GpuProfile::uuid);
}

// These are added up over the fleet, where one wild reading would drown the rest.
void drop_impossible(PeerSample& readings) {
  constexpr float kMostWatts = 10'000;
  if (!(readings.utilization >= 0 && readings.utilization <= 1)) readings.utilization.reset();
  if (!(readings.power_w >= 0 && readings.power_w <= kMostWatts)) readings.power_w.reset();
}

Number value_in(const auto& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? Number() : found->second;
}

}  // namespace

bool NaturalOrder::operator()(std::string_view a, std::string_view b) const {
  std::size_t at = 0;
  while (at < a.size() && at < b.size() && a[at] == b[at]) ++at;
  // Of two numbers that begin at the same place, the shorter comes first.
  const bool is_in_number =
      (at > 0 && is_digit(a[at - 1])) || (at < a.size() && at < b.size() && is_digit(a[at]) && is_digit(b[at]));
  if (is_in_number && end_of_digits(a, at) != end_of_digits(b, at)) return end_of_digits(a, at) < end_of_digits(b, at);
  return a.substr(at) < b.substr(at);
}

void LiveFleet::apply(Changes changes) {
  if (changes.is_whole) {
    std::set<std::string_view> names;
    for (const Member& member : changes.members) names.insert(member.name);
    std::erase_if(nodes_, [&](const auto& entry) { return !names.contains(entry.first); });
    gpus_ = 0;
    for (const auto& [name, node] : nodes_) gpus_ += node.profile().gpus.size();
    incidents_.clear();
    open_by_node_.clear();
    silences_.clear();
    orders_.clear();
  }
  for (Member& member : changes.members) apply(std::move(member));
  for (FleetIncident& incident : changes.incidents) apply(std::move(incident));
  for (Silence& silence : changes.silences) silences_[silence.id] = std::move(silence);
  if (changes.is_whole || !changes.silences.empty()) index_silences();
  for (Order& order : changes.orders) apply(std::move(order));
}

void LiveFleet::keep_time(double now) {
  if (std::erase_if(silences_, [&](const auto& entry) { return static_cast<double>(entry.second.until) < now; }) > 0)
    index_silences();
  for (auto& [name, node] : nodes_) {
    if (node.heard_at > now) node.heard_at = now;
  }
}

void LiveFleet::index_silences() {
  nodes_silenced_until_.clear();
  incidents_silenced_until_.clear();
  for (const auto& [id, silence] : silences_) {
    std::int64_t& until = silence.incident ? incidents_silenced_until_[*silence.incident]
                                           : nodes_silenced_until_[silence.node.value_or("")];
    until = std::max(until, silence.until);
  }
}

void LiveFleet::apply(Order order) {
  const auto place = orders_.try_emplace(order.node).first;
  std::vector<Order>& waiting = place->second;
  std::erase_if(waiting, [&](const Order& other) { return other.id == order.id; });
  if (!order.end) waiting.push_back(std::move(order));
  if (waiting.empty()) orders_.erase(place);
}

void LiveFleet::apply(Member member) {
  const auto [place, is_new] = nodes_.try_emplace(member.name);
  LiveNode& node = place->second;
  if (!is_new) gpus_ -= node.profile().gpus.size();
  if (member.standing == Standing::forgotten) {
    nodes_.erase(place);
    return;
  }
  gpus_ += member.profile->gpus.size();
  if (!is_new && member.credential_hash != node.member.credential_hash) node.serial = 0;
  if (!is_new && !has_same_gpus(*member.profile, node.profile())) {
    node.pulse.clear();
    node.job_since.clear();
    node.trace = {};
  }
  node.serial = std::max(node.serial, member.serial);
  node.member = std::move(member);
}

void LiveFleet::apply(FleetIncident incident) {
  // One that the hub has found can pass from a node to another, or to several.
  const auto known = incidents_.find(incident.id);
  const auto open =
      known == incidents_.end() ? open_by_node_.end() : open_by_node_.find(known->second.node.value_or(""));
  if (open != open_by_node_.end()) {
    open->second.erase(incident.id);
    if (open->second.empty()) open_by_node_.erase(open);
  }
  if (incident.node && !incident.cleared_at) open_by_node_[*incident.node].insert(incident.id);
  if (incident.is_settled && incident.cleared_at) {
    incidents_.erase(incident.id);
  } else {
    incidents_[incident.id] = std::move(incident);
  }
}

void LiveFleet::hear(const std::string& name, std::int64_t serial, Pulse pulse, double at) {
  const auto found = nodes_.find(name);
  if (found == nodes_.end() || found->second.member.standing != Standing::joined) return;
  LiveNode& node = found->second;
  if (serial < node.serial) return;
  node.serial = serial;
  node.heard_at = at;
  if (pulse.profile_digest != node.member.profile_digest || pulse.gpus.size() != node.profile().gpus.size()) {
    node.pulse.clear();
    return;
  }
  node.job_since.resize(pulse.gpus.size(), at);
  for (std::size_t gpu = 0; gpu < pulse.gpus.size(); ++gpu) {
    if (node.pulse.empty() || node.pulse[gpu].job != pulse.gpus[gpu].job || node.job_since[gpu] > at)
      node.job_since[gpu] = at;
    drop_impossible(pulse.gpus[gpu].readings);
  }
  node.trace.add(at, pulse.gpus, Trace::capacity_for(gpus_));
  node.pulse = std::move(pulse.gpus);
}

const LiveNode* LiveFleet::node(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? nullptr : &found->second;
}

Seconds LiveFleet::patience_with(const LiveNode& node) const {
  constexpr double kLongestInterval = 60;
  return std::max(silent_after_, Seconds(3 * std::min(node.profile().interval_s, kLongestInterval)));
}

bool LiveFleet::is_silent(const LiveNode& node, double now) const {
  return !node.heard_at || node.member.standing != Standing::joined ||
         Seconds(now - *node.heard_at) > patience_with(node);
}

std::vector<const FleetIncident*> LiveFleet::open_incidents_of(const std::string& node) const {
  std::vector<const FleetIncident*> open;
  if (const auto ids = open_by_node_.find(node); ids != open_by_node_.end()) {
    for (const std::int64_t id : ids->second) open.push_back(&incidents_.at(id));
  }
  std::ranges::stable_sort(open, std::greater(), [](const FleetIncident* each) { return each->finding.severity; });
  return open;
}

Number LiveFleet::silenced_until(const FleetIncident& incident, double now) const {
  Number until;
  if (incident.node) {
    until = value_in(nodes_silenced_until_, *incident.node);
  } else if (!incident.nodes.empty() && incident.nodes.size() < kMostListedNodes) {
    until = INT64_MAX;
    for (auto node = incident.nodes.begin(); until && node != incident.nodes.end(); ++node)
      until = std::min(until, value_in(nodes_silenced_until_, *node));
  }
  until = std::max(until, value_in(incidents_silenced_until_, incident.id));
  return until && static_cast<double>(*until) > now ? until : std::nullopt;
}

std::span<const Order> LiveFleet::orders_waiting_for(const std::string& node) const {
  const auto found = orders_.find(node);
  return found == orders_.end() ? std::span<const Order>() : found->second;
}

}  // namespace gpuward::fleet
