#include "hub/analyst.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/journal.h"
#include "fleet/failing_nodes.h"
#include "fleet/many_nodes.h"
#include "fleet/odd_nodes.h"
#include "fleet/peer_watch.h"
#include "fleet/silent_nodes.h"
#include "fleet/travelling_faults.h"
#include "hub/analyst_peers.h"

namespace gpuward::fleet {
namespace {

using Findings = std::vector<FleetFinding>;

constexpr Seconds kLongestTick{1};
constexpr Seconds kQuickestFold{0.02};
constexpr Seconds kSlowestFold{0.25};

Result<Findings> travelling_faults(HubStore& store, double now) {
  const auto travellers = store.travellers(static_cast<std::int64_t>(now - kTravelWindow.count()));
  if (!travellers) return fail(travellers.error());
  Findings findings;
  for (const Traveller& each : *travellers) {
    if (auto found = find_travelling_fault(each.stay, each.faults)) findings.push_back(std::move(*found));
  }
  return findings;
}

}  // namespace

struct Analyst::State : std::enable_shared_from_this<State> {
  explicit State(HubParts parts) : hub(parts) {}

  // The database may answer after the analyst has gone.
  auto while_alive(auto done) {
    return [self = weak_from_this(), done = std::move(done)](auto&& result) mutable {
      if (const auto alive = self.lock()) done(std::forward<decltype(result)>(result));
    };
  }

  // With one write at a time, each is decided on what the last one left.
  [[nodiscard]] bool may_write(std::string_view family) const {
    return hub.database.leads() && !writing.contains(family);
  }

  // `make` runs in the database's thread, which spares the loop the wording of thousands of findings.
  void write(std::string_view family, std::function<Findings()> make, std::function<void()> on_stored = {}) {
    writing.insert(family);
    hub.database.write([family, make = std::move(make)](HubWriter& writer) { writer.reconcile(family, make()); },
                       while_alive([this, family, on_stored = std::move(on_stored)](const Result<void>& stored) {
                         writing.erase(family);
                         if (stored && on_stored) on_stored();
                         note(family, stored);
                       }));
  }

  void store(std::string_view family, Findings findings) {
    std::erase_if(findings, [&](const FleetFinding& each) { return each.node && !is_member(hub.fleet, *each.node); });
    if (may_write(family) && !are_stored(findings, open_incidents_in(hub.fleet, family)))
      write(family, [findings = std::move(findings)] { return findings; });
  }

  // Once for each spell of failures. A database that is away is told of by its link.
  void note(std::string_view family, const auto& result) {
    if (result) {
      failing.erase(family);
    } else if (!hub.database.problem() && failing.insert(family).second) {
      journal("cannot keep the findings '{}' up to date: {}", family, result.error().message);
    }
  }

  [[nodiscard]] Findings open_findings(std::string_view family) const {
    Findings open;
    for (const auto& [key, incident] : open_incidents_in(hub.fleet, family)) open.push_back(as_found(*incident));
    return open;
  }

  void tick() {
    tick_timer.start(std::min(kLongestTick, hub.config.silent_after / 4));
    // For a new leader, and after a write that failed.
    if (fold_is_due) fold_timer.start_by(fold_delay);
    if (!may_write(kSilentFamily)) return;
    auto silent = silent_nodes_if_changed(hub.fleet, precise_time_now(), hub.database.sound_for());
    if (!silent) return;
    write(kSilentFamily, [nodes = std::move(*silent)] {
      Findings findings;
      for (const SilentNode& node : nodes) findings.push_back(finding_of(node));
      return findings;
    });
  }

  [[nodiscard]] std::int64_t newest_incident() const {
    return hub.fleet.incidents().empty() ? 0 : hub.fleet.incidents().rbegin()->first;
  }

  void fold() {
    if (!may_write(kManyFamily)) return;
    const double began = steady_seconds();
    const std::int64_t newest = newest_incident();
    auto waves = waves_if_changed(hub.fleet);
    fold_delay = std::clamp(Seconds(20 * (steady_seconds() - began)), kQuickestFold, kSlowestFold);
    fold_is_due = waves.has_value();
    if (!waves) {
      folded_through = newest;
      return;
    }
    write(
        kManyFamily,
        [all = std::move(*waves), nodes = facts_of(hub.fleet, precise_time_now())] {
          Findings findings;
          for (const Wave& wave : all) findings.push_back(finding_of(wave, nodes));
          return findings;
        },
        [this, newest] {
          folded_through = newest;
          fold_timer.start_by(fold_delay);
        });
  }

  void look_for_odd_nodes() {
    if (!hub.database.leads()) {
      odd_before.clear();
      odd_timer.start(hub.config.analyse_every);
      return;
    }
    const double began = steady_seconds();
    worker.run([nodes = facts_of(hub.fleet, precise_time_now()),
                open = open_findings(kOddFamily)] { return find_odd_nodes(nodes, open); },
               [this, began](Findings findings) {
                 store(kOddFamily, confirmed(std::move(findings)));
                 odd_timer.start(pause_after(Seconds(steady_seconds() - began), hub.config));
               });
  }

  // It takes two looks in a row, since links are down for a while after a boot.
  Findings confirmed(Findings findings) {
    const OpenIncidents open = open_incidents_in(hub.fleet, kOddFamily);
    std::set<std::string> seen;
    for (const FleetFinding& each : findings) seen.insert(each.key);
    std::erase_if(findings,
                  [&](const FleetFinding& each) { return !open.contains(each.key) && !odd_before.contains(each.key); });
    odd_before = std::move(seen);
    return findings;
  }

  void look_at_the_past() {
    if (!hub.database.leads()) {
      past_timer.start(hub.config.analyse_every);
      return;
    }
    const double now = precise_time_now();
    hub.database.read([now](HubStore& past) { return travelling_faults(past, now); },
                      while_alive([this](Result<Findings> findings) {
                        note(kTravelFamily, findings);
                        if (findings) store(kTravelFamily, std::move(*findings));
                      }));
    hub.database.read([now](HubStore& past) { return past.job_ends(now - kJobEndsWindow.count(), kMostJobEnds); },
                      while_alive([this, now, began = steady_seconds()](Result<std::vector<JobEnd>> ends) {
                        note(kFailingFamily, ends);
                        if (ends) {
                          weigh_job_ends(std::move(*ends), now, began);
                        } else {
                          past_timer.start(hub.config.analyse_every);
                        }
                      }));
  }

  void weigh_job_ends(std::vector<JobEnd> ends, double now, double began) {
    worker.run(
        [ends = std::move(ends), now, open = open_findings(kFailingFamily)]() mutable {
          return find_failing_nodes(std::exchange(ends, {}), now, open);
        },
        [this, began](Findings findings) {
          store(kFailingFamily, std::move(findings));
          past_timer.start(pause_after(Seconds(steady_seconds() - began), hub.config));
        });
  }

  HubParts hub;
  std::set<std::string_view> writing;  // families
  std::set<std::string_view> failing;
  bool fold_is_due = true;
  Seconds fold_delay = kQuickestFold;
  std::int64_t folded_through = 0;   // an incident's id
  std::set<std::string> odd_before;  // keys
  PeerWatch peer_watch;
  Worker worker{hub.loop};
  PeerRounds peer_rounds{hub, worker, [this](const PeerOutcome& pass) {
                           store(kPeerFamily, peer_watch.after(pass, hub.fleet, steady_seconds()));
                         }};
  Timer tick_timer{hub.loop, [this] { tick(); }};
  Timer fold_timer{hub.loop, [this] { fold(); }};
  Timer odd_timer{hub.loop, [this] { look_for_odd_nodes(); }};
  Timer past_timer{hub.loop, [this] { look_at_the_past(); }};
};

Analyst::Analyst(HubParts hub) : state_(std::make_shared<State>(hub)) {}

void Analyst::start() {
  // Apart, so that their memory is not needed at the same time.
  const Seconds period = state_->hub.config.analyse_every;
  state_->past_timer.start(period / 3);
  state_->odd_timer.start(period * 2 / 3);
  state_->peer_rounds.start();
  state_->tick_timer.start(Seconds(0));
}

void Analyst::on_incidents_changed() {
  state_->fold_is_due = true;
  state_->fold_timer.start_by(state_->fold_delay);
}

const FleetPeers& Analyst::peers() const {
  return state_->peer_rounds.latest();
}

bool Analyst::has_folded() const {
  return state_->newest_incident() <= state_->folded_through && !state_->writing.contains(kManyFamily);
}

}  // namespace gpuward::fleet
