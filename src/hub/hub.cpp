#include "hub/hub.h"

#include <algorithm>

#include "fleet/survey.h"
#include "hub/answers.h"
#include "net/secrets.h"

namespace gpuward::fleet {
namespace {

constexpr double kLongestWatchSeconds = 25;  // under the timeouts of the usual proxies
constexpr double kLeastBetweenWakes = 0.2;
constexpr std::size_t kMostWatchers = 500;
constexpr std::size_t kTrendSamples = 360;
constexpr std::int64_t kStepsShown = 20;

}  // namespace

Hub::Hub(EventLoop& loop, HubSettings settings)
    : settings_(std::move(settings)),
      fleet_(settings_.config.silent_after),
      run_(make_secret("").substr(0, 8)),
      wake_timer_(loop,
                  [this] {
                    woke_at_ = steady_seconds();
                    answer_watchers(woke_at_);
                  }),
      tick_timer_(loop, [this] { tick(); }),
      database_(loop, {settings_.state_dir, settings_.config.database},
                {[this](Changes changes) { on_changes(std::move(changes)); },
                 [this](std::vector<SharedPulse> pulses) {
                   for (SharedPulse& pulse : pulses) on_pulse(std::move(pulse));
                 }}),
      analyst_(parts(loop)),
      herald_(parts(loop), [this] { return analyst_.has_folded(); }),
      upkeep_(parts(loop)) {}

Result<void> Hub::start() {
  if (auto started = database_.start(); !started) return started;
  has_started_ = true;
  analyst_.start();
  herald_.start();
  upkeep_.start();
  tick();
  return {};
}

void Hub::on_changes(Changes changes) {
  const bool concerns_incidents = changes.is_whole || !changes.incidents.empty() || !changes.silences.empty();
  if (!concerns_incidents && changes.members.empty() && changes.orders.empty() && changes.tokens.empty()) return;
  keyring_.apply(changes);
  fleet_.apply(std::move(changes));
  steps_are_stale_ = true;
  note_change();
  if (!concerns_incidents || !has_started_) return;
  analyst_.on_incidents_changed();
  herald_.on_incidents_changed();
}

void Hub::hear(const std::string& node, std::int64_t serial, Pulse pulse) {
  SharedPulse shared{node, serial, precise_time_now(), std::move(pulse)};
  if (database_.has_company()) database_.share(shared);
  on_pulse(std::move(shared));
}

// By this hub's clock, whichever heard it.
void Hub::on_pulse(SharedPulse pulse) {
  const double now = precise_time_now();
  const LiveNode* node = fleet_.node(pulse.node);
  if (node != nullptr && fleet_.is_silent(*node, now)) note_change();
  fleet_.hear(pulse.node, pulse.serial, std::move(pulse.pulse), now);
}

void Hub::on_records_stored() {
  steps_are_stale_ = true;
  note_change();
}

void Hub::note_change() {
  ++changes_;
  wake_timer_.start_by(Seconds(std::max(woke_at_ + kLeastBetweenWakes - steady_seconds(), 0.0)));
}

std::string Hub::cursor() const {
  return fmt::format("{}-{}", run_, changes_);
}

void Hub::await_change(HttpResponse::Reply reply) {
  if (watchers_.size() >= kMostWatchers) return reply(refusal(503, "too many pages are open"));
  watchers_.push_back({std::move(reply), steady_seconds()});
}

void Hub::answer_watchers(double waiting_since) {
  for (; !watchers_.empty() && watchers_.front().since <= waiting_since; watchers_.pop_front())
    watchers_.front().reply(answer_with(Cursor{cursor()}));
}

void Hub::read_steps() {
  if (!steps_are_stale_ || is_reading_steps_ || database_.problem()) return;
  steps_are_stale_ = false;
  is_reading_steps_ = true;
  // A node whose clock is far ahead would have the list to itself.
  database_.read(
      [](HubStore& store) {
        return store.steps({.until = precise_time_now() + kClockSlackSeconds, .limit = kStepsShown});
      },
      [this](Result<std::vector<NodeStep>> steps) {
        is_reading_steps_ = false;
        steps_are_stale_ = steps_are_stale_ || !steps;
        if (!steps || present(StepList{*steps}) == present(StepList{steps_})) return;
        steps_ = std::move(*steps);
        note_change();
      });
}

void Hub::tick() {
  constexpr Seconds kTick{0.5};
  const double now = precise_time_now();
  tick_timer_.start(kTick);
  answer_watchers(steady_seconds() - kLongestWatchSeconds);
  read_steps();
  fleet_.keep_time(now);
  const std::array<std::int64_t, 3> shown{
      std::ranges::count_if(fleet_.nodes(), [&](const auto& node) { return fleet_.is_silent(node.second, now); }),
      std::ssize(fleet_.silences()), database_.problem() ? 1 : 0};
  if (std::exchange(last_tick_, shown) != shown) note_change();

  // A demo is watched for minutes, and not for hours.
  const double gap = settings_.is_simulated ? 1 : Trace::kSpanSeconds / kTrendSamples;
  // While most nodes have yet to be heard, the sums would show a dip that never was.
  const bool is_partial = shown[0] > 0 && trend_.empty() && database_.sound_for().count() < gap;
  if (is_partial || (!trend_.empty() && std::abs(now - trend_.back().at) < gap)) return;
  if (trend_.size() == kTrendSamples) trend_.erase(trend_.begin());
  trend_.push_back(use_of(fleet_, now));
  steps_are_stale_ = steps_are_stale_ || database_.has_company();
}

Overview Hub::overview() const {
  Overview overview = overview_of(fleet_, precise_time_now());
  overview.cursor = cursor();
  overview.is_simulated = settings_.is_simulated;
  if (database_.problem())
    overview.problem = "The hub cannot use its database, so verdicts and incidents may be out of date.";
  overview.trend = trend_;
  overview.steps = steps_;
  return overview;
}

}  // namespace gpuward::fleet
