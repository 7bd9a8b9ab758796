#include "demo/demo.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "base/journal.h"
#include "demo/courier.h"
#include "demo/script.h"
#include "hub/service.h"
#include "net/secrets.h"
#include "store/hub/hub_store.h"

namespace gpuward::demo {
namespace {

// The simulated fleet's thread, which ends with this.
class Performance {
 public:
  Performance(Url hub, std::string join_token, int speed, std::function<void()> on_ready)
      : speed_(speed),
        interval_(std::max(0.5, 1.5 / speed)),
        thread_([this, hub = std::move(hub), token = std::move(join_token), on_ready = std::move(on_ready)] {
          run(hub, token, on_ready);
        }) {}
  Performance(const Performance&) = delete;
  Performance(Performance&&) = delete;
  Performance& operator=(const Performance&) = delete;
  Performance& operator=(Performance&&) = delete;
  ~Performance() {
    {
      const std::scoped_lock lock(mutex_);
      is_over_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  // False once it is over.
  bool rest(Seconds span) {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, span, [&] { return is_over_; });
  }

  // The hub stops first, so one failure is no news.
  void report_all(Courier& courier) {
    constexpr int kFailuresWorthTelling = 3;
    Result<void> outcome;
    for (std::size_t node = 0; node < Cluster::kNodes && rest(Seconds(0)); ++node) {
      if (auto reported = courier.report(node); !reported) outcome = std::move(reported);
    }
    failed_rounds_ = outcome ? 0 : failed_rounds_ + 1;
    if (failed_rounds_ == kFailuresWorthTelling) journal("a simulated node cannot report: {}", outcome.error().message);
  }

  void run(const Url& hub, const std::string& join_token, const std::function<void()>& on_ready) {
    Cluster cluster;
    Script script(cluster);
    Courier courier(cluster, hub, join_token, interval_);
    script.play_past(precise_time_now());
    // The first round brings the past, and the second the jobs that run.
    report_all(courier);
    report_all(courier);
    if (rest(Seconds(0))) on_ready();
    // Simulated time goes by rounds, so a slow or suspended machine skips no part of the script.
    for (Deadline next = deadline_in(interval_); rest(time_left(next));) {
      next = deadline_in(interval_);
      const Clock last = cluster.now();
      script.play({last.steady + interval_.count() * speed_, std::max(last.date, precise_time_now())});
      report_all(courier);
    }
  }

  int speed_;
  Seconds interval_;
  int failed_rounds_ = 0;
  std::mutex mutex_;  // for the one below
  bool is_over_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

Result<std::string> make_join_token(const std::string& state_dir) {
  std::string secret = make_secret("gpuward_join_");
  const fleet::Token token{.name = "simulated-nodes",
                           .role = fleet::Role::join,
                           .hash = hash_of_secret(secret),
                           .created_at = unix_time_now()};
  const auto stored = fleet::HubStore({state_dir}).write([&](fleet::HubWriter& writer) { writer.add_token(token); });
  if (!stored) return fail(stored.error());
  return secret;
}

Result<void> run_in(const std::string& state_dir, const DemoSettings& settings,
                    const std::function<void(const std::string&)>& on_ready) {
  const auto token = make_join_token(state_dir);
  if (!token) return fail(token.error());
  const HubConfig config{
      .listen = settings.listen, .silent_after = Seconds(12), .analyse_every = Seconds(2), .keep = Seconds(3 * kDay)};
  std::optional<Performance> performance;
  return fleet::run_hub({config, state_dir, true}, [&](const std::string& url) {
    performance.emplace(parse_url(url).value(), *token, settings.speed, [&on_ready, url] { on_ready(url); });
  });
}

}  // namespace

Result<void> run_demo(const DemoSettings& settings, const std::function<void(const std::string& url)>& on_ready) {
  std::error_code error;
  std::string state_dir = std::filesystem::temp_directory_path(error) / "gpuward-demo-XXXXXX";
  if (error) return fail("cannot find a folder for temporary files: {}", error.message());
  if (::mkdtemp(state_dir.data()) == nullptr) return fail("cannot make {}: {}", state_dir, errno_text());
  Result<void> outcome = run_in(state_dir, settings, on_ready);
  std::filesystem::remove_all(state_dir, error);
  if (error && outcome) return fail("cannot remove {}: {}", state_dir, error.message());
  return outcome;
}

}  // namespace gpuward::demo
