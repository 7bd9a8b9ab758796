#include "hub/herald.h"

#include <algorithm>
#include <list>
#include <map>

#include "base/budget.h"
#include "hub/herald_channel.h"
#include "net/target_key.h"
#include "views/hub_notices.h"

namespace gpuward::fleet {
namespace {

constexpr Seconds kTick{0.5};
constexpr Seconds kSoon{0.02};
constexpr Budget kOpeningsOfANode{1.0 / 60, 100};

struct Targets {
  std::vector<Audience> audiences;
  std::map<std::string, HubTarget::Kind> kinds;
  Text hub_url;
};

// What the loop knows of an incident that seems to be due.
struct Candidate {
  Occasion occasion;
  std::optional<Verdict> verdict;  // of its node
};
using Candidates = std::map<std::int64_t, Candidate>;

std::string body_of(const FleetIncident& incident, const News& news, const Candidate& known, const Targets& targets) {
  const HubTarget::Kind kind = targets.kinds.at(news.target);
  if (kind == HubTarget::Kind::slack) return render_slack_notice(incident, news, targets.hub_url);
  if (kind == HubTarget::Kind::webhook) return render_webhook_notice(incident, news, known.verdict, targets.hub_url);
  return render_alertmanager_notice(incident, news, known.occasion.now, targets.hub_url);
}

// It decides again from what the transaction holds, so that neither another hub nor a second try tells anything twice.
void tell(HubWriter& writer, const Candidates& candidates, const Targets& targets) {
  std::vector<std::int64_t> ids;
  ids.reserve(candidates.size());
  for (const auto& [id, known] : candidates) ids.push_back(id);
  std::vector<FleetIncident> incidents = writer.incidents(ids);
  for (FleetIncident& incident : incidents) {
    const Candidate& known = candidates.at(incident.id);
    auto tidings = tidings_of(incident, targets.audiences, known.occasion);
    if (!tidings) continue;
    for (const News& news : tidings->news) writer.add_notice(news.target, body_of(incident, news, known, targets));
    incident.told = std::move(tidings->told);
    incident.is_settled = tidings->is_settled;
    writer.set_told(incident);
  }
}

}  // namespace

struct Herald::State : std::enable_shared_from_this<State> {
  State(HubParts parts, std::function<bool()> its_may_decide)
      : hub(parts), may_decide(std::move(its_may_decide)), timer(parts.loop, [this] { decide(); }) {
    targets.hub_url = hub.config.url;
    for (const HubTarget& target : hub.config.notify) add(target);
  }

  void add(const HubTarget& target) {
    const std::string key = fmt::format("{} {}", name_of(target.kind), webhook_key(target.url));
    const auto twin = std::ranges::find(targets.audiences, key, &Audience::target);
    if (twin != targets.audiences.end()) {
      twin->least_severity = std::min(twin->least_severity, target.least_severity);
      return;
    }
    targets.audiences.push_back({key, target.least_severity});
    targets.kinds.emplace(key, target.kind);
    channels.emplace_back(hub, target, key);
  }

  bool may_tell_faults() {
    constexpr double kLongestHold = 30;
    if (may_decide()) {
      held_since.reset();
      return true;
    }
    if (!held_since) held_since = steady_seconds();
    return steady_seconds() - *held_since > kLongestHold;
  }

  // A whole clears while its last few nodes are still recovering, so they get a new wait before they are told singly.
  void note_parts(double now) {
    const double since = now - hub.config.notify_after.count();
    std::erase_if(last_a_part_at, [&](const auto& part) { return part.second < since; });
    for (const auto& [id, incident] : hub.fleet.incidents()) {
      if (incident.part_of && !incident.cleared_at) last_a_part_at[id] = now;
    }
  }

  // Notices are delivered in order, so one node's flood would keep every other's waiting.
  bool is_flooding(const FleetIncident& incident, const Tidings& tidings) {
    const bool opens = std::ranges::find(tidings.news, Change::Kind::opened, &News::kind) != tidings.news.end();
    if (!opens || incident.is_found_by_hub || !incident.node) return false;
    return !openings.try_emplace(*incident.node, kOpeningsOfANode).first->second.spend(1, steady_seconds());
  }

  Candidates find_due() {
    constexpr std::size_t kBatch = 200;
    const Occasion usual{precise_time_now(), hub.config.notify_after, may_tell_faults()};
    note_parts(usual.now);
    Candidates due;
    for (const auto& [id, incident] : hub.fleet.incidents()) {
      // Nearly all are open and owed nothing, whatever the silences.
      if (!incident.cleared_at && !tidings_of(incident, targets.audiences, usual)) continue;
      Candidate known{usual};
      known.occasion.is_silenced = hub.fleet.silenced_until(incident, usual.now).has_value();
      known.occasion.was_a_part = last_a_part_at.contains(id);
      auto tidings = tidings_of(incident, targets.audiences, known.occasion);
      if (tidings && is_flooding(incident, *tidings)) {
        known.occasion.is_silenced = true;
        tidings = tidings_of(incident, targets.audiences, known.occasion);
      }
      if (!tidings) continue;
      if (const LiveNode* node = hub.fleet.node(incident.node.value_or("")))
        known.verdict = hub.fleet.is_silent(*node, usual.now) ? Verdict::unknown : node->profile().verdict;
      due.emplace(id, known);
      if (due.size() == kBatch) break;
    }
    return due;
  }

  void decide() {
    timer.start(kTick);
    if (!hub.database.leads()) return held_since.reset();
    if (is_writing) return;
    Candidates due = find_due();
    if (due.empty()) return;
    is_writing = true;
    hub.database.write([due = std::move(due), to = targets](HubWriter& writer) { tell(writer, due, to); },
                       [weak = weak_from_this()](const Result<void>& written) {
                         if (const auto self = weak.lock()) self->on_written(written.has_value());
                       });
  }

  void on_written(bool has_worked) {
    is_writing = false;
    if (has_worked) timer.start_by(kSoon);
    for (HeraldChannel& channel : channels) channel.wake();
  }

  HubParts hub;
  std::function<bool()> may_decide;
  Targets targets;
  std::list<HeraldChannel> channels;
  std::map<std::int64_t, double> last_a_part_at;
  std::map<std::string, Budget> openings;  // by node
  Decimal held_since;
  bool is_writing = false;
  Timer timer;
};

Herald::Herald(HubParts hub, std::function<bool()> may_decide)
    : state_(std::make_shared<State>(hub, std::move(may_decide))) {}

void Herald::start() {
  state_->timer.start(kSoon);
  for (HeraldChannel& channel : state_->channels) channel.wake();
}

void Herald::on_incidents_changed() {
  // Not at once, since each look goes through every incident.
  state_->timer.start_by(Seconds(0.1));
}

}  // namespace gpuward::fleet
