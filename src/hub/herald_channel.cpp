#include "hub/herald_channel.h"

#include <algorithm>

#include "base/journal.h"
#include "views/hub_notices.h"

namespace gpuward::fleet {
namespace {

constexpr Seconds kTimeout{10};
constexpr Seconds kRepeatEvery{60};

Url url_of(const HubTarget& target) {
  constexpr std::string_view kAlertsRoute = "/api/v2/alerts";
  Url url = parse_url(target.url).value_or(Url{});
  if (target.kind != HubTarget::Kind::alertmanager) return url;
  std::string path = url.target.substr(0, url.target.find('?'));
  const std::string query = url.target.substr(path.size());
  while (path.ends_with('/')) path.pop_back();
  url.target = fmt::format("{}{}{}", path, path.ends_with(kAlertsRoute) ? "" : kAlertsRoute, query);
  return url;
}

Sequel sequel_to(const Result<HttpAnswer>& answer, std::int64_t earlier_failures, Seconds age) {
  if (!answer) return sequel_of({.earlier_failures = earlier_failures, .age = age});
  return sequel_of({answer->status, answer->retry_after, earlier_failures, age});
}

// Without the answer's body, which may quote the URL.
std::string cause_of(const Result<HttpAnswer>& answer) {
  return answer ? fmt::format("HTTP status {}", answer->status) : answer.error().message;
}

}  // namespace

HeraldChannel::HeraldChannel(HubParts hub, const HubTarget& target, std::string key)
    : hub_(hub),
      key_(std::move(key)),
      repeats_alerts_(target.kind == HubTarget::Kind::alertmanager),
      url_(url_of(target)),
      timer_(hub.loop, [this] { std::exchange(next_step_, {})(); }),
      worker_(hub.loop) {}

void HeraldChannel::wake() {
  was_woken_ = true;
  if (is_resting_) timer_.start(Seconds(0));
}

void HeraldChannel::after(Seconds pause, std::function<void()> step) {
  next_step_ = std::move(step);
  timer_.start(pause);
}

// It looks now and then unasked, for what an earlier leader has left.
void HeraldChannel::rest() {
  is_resting_ = true;
  after(Seconds(was_woken_ ? 0 : 2), [this] { look(); });
}

void HeraldChannel::look() {
  is_resting_ = false;
  was_woken_ = false;
  if (!hub_.database.leads()) return rest();
  hub_.database.read([key = key_](HubStore& store) { return store.notices(key, 1); },
                     guarded([this](const Result<std::vector<HubNotice>>& waiting) {
                       if (!waiting || !hub_.database.leads()) return rest();
                       if (!waiting->empty()) return deliver(waiting->front());
                       repeats_alerts_ ? repeat_alerts() : rest();
                     }));
}

void HeraldChannel::post(std::string body, std::function<void(const Result<HttpAnswer>&)> done) {
  HttpCall call{"POST", url_.target, {{"Connection", "close"}, {"Content-Type", "application/json"}}, std::move(body)};
  worker_.run([url = url_, call = std::move(call)] { return HttpConnection({url}).exchange(call, kTimeout); },
              std::move(done));
}

void HeraldChannel::note(const Result<HttpAnswer>& answer, bool has_failed) {
  if (has_failed && failures_ == 0) journal("cannot notify {}, and will keep trying: {}", key_, cause_of(answer));
  if (!has_failed && failures_ > 0) journal("{} takes notifications again", key_);
  failures_ = has_failed ? failures_ + 1 : 0;
}

void HeraldChannel::deliver(const HubNotice& notice) {
  post(notice.body, [this, id = notice.id, made_at = notice.made_at](const Result<HttpAnswer>& answer) {
    const Sequel sequel = sequel_to(answer, failures_, Seconds(unix_time_now() - made_at));
    if (sequel.kind == Sequel::Kind::give_up) {
      journal("giving up on one notification to {}: {}", key_, cause_of(answer));
    } else {
      note(answer, sequel.kind == Sequel::Kind::retry);
    }
    if (sequel.kind == Sequel::Kind::retry) return after(sequel.pause, [this] { look(); });
    remove(id, sequel.pause);
  });
}

// Until this has worked the notice would be found, and sent, again.
void HeraldChannel::remove(std::int64_t id, Seconds pause) {
  hub_.database.write([id](HubWriter& writer) { writer.remove_notice(id); },
                      guarded([this, id, pause](const Result<void>& removed) {
                        if (removed) return after(pause, [this] { look(); });
                        after(Seconds(1), [this, id, pause] { remove(id, pause); });
                      }));
}

// As Prometheus does. It runs only while no notice waits, and each batch is made as it is sent, so it cannot bring back
// an alert that has ended.
void HeraldChannel::repeat_alerts() {
  constexpr std::size_t kBatch = 64;
  const auto& incidents = hub_.fleet.incidents();
  if (to_repeat_.empty() && steady_seconds() >= next_repeat_at_) {
    next_repeat_at_ = steady_seconds() + kRepeatEvery.count();
    for (const auto& [id, incident] : incidents) {
      if (!incident.told.empty()) to_repeat_.push_back(id);
    }
  }
  std::vector<FiringAlert> alerts;
  for (; !to_repeat_.empty() && alerts.size() < kBatch; to_repeat_.pop_back()) {
    const auto found = incidents.find(to_repeat_.back());
    if (found == incidents.end() || found->second.cleared_at) continue;
    const FleetIncident& incident = found->second;
    const auto telling = std::ranges::find(incident.told, key_, &Telling::target);
    if (telling != incident.told.end()) alerts.push_back({&incident, telling->severity});
  }
  if (alerts.empty()) return rest();
  const double until = precise_time_now() + 4 * kRepeatEvery.count();
  post(render_firing_alerts(alerts, until, hub_.config.url), [this](const Result<HttpAnswer>& answer) {
    const Sequel sequel = sequel_to(answer, 0, Seconds(0));
    note(answer, sequel.kind != Sequel::Kind::delivered);
    if (sequel.kind == Sequel::Kind::retry) to_repeat_.clear();  // the next round has them all
    after(sequel.pause, [this] { look(); });
  });
}

}  // namespace gpuward::fleet
