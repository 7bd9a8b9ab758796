#include "hub/service.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "base/files.h"
#include "base/journal.h"
#include "base/text.h"
#include "hub/front_door.h"
#include "hub/listener.h"

namespace gpuward::fleet {
namespace {

// Hubs that share PostgreSQL may share a state folder too. Those on SQLite could not hear each other's nodes.
Result<Fd> claim_state_dir(const HubSettings& settings) {
  std::error_code ignored;
  std::filesystem::create_directories(settings.state_dir, ignored);
  if (settings.config.database) return Fd();
  const std::string path = settings.state_dir + "/hub.lock";
  Fd lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) return fail("{}: {}; --state-dir names another folder", path, errno_text());
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail("another hub is using {}; several need PostgreSQL", settings.state_dir);
  return lock;
}

// Each node keeps a connection open.
std::size_t allow_connections(std::int64_t nodes) {
  constexpr rlim_t kForPeople = 2000;
  constexpr rlim_t kForFiles = 100;
  const rlim_t wanted = static_cast<rlim_t>(nodes) + kForPeople + kForFiles;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(wanted, limit.rlim_max));
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return std::max(std::min(limit.rlim_cur, wanted), 2 * kForFiles) - kForFiles;
}

// Once it is set, ends the process unless it is destroyed in time. A thread that waits for a server or for a name
// cannot be interrupted, and whatever has been acknowledged is stored.
class ExitDeadline {
 public:
  void set(Seconds patience) {
    watcher_ = std::async(std::launch::async, [patience, ended = ended_.get_future()] {
      if (ended.wait_for(patience) == std::future_status::timeout) std::_Exit(0);
    });
  }

 private:
  std::future<void> watcher_;
  std::promise<void> ended_;  // destroyed first, which wakes the watcher
};

std::string url_of(const Listener& listener, const HttpServer& server, bool has_tls) {
  return fmt::format("http{}://{}{}", has_tls ? "s" : "",
                     contains(listener.host, ":") ? '[' + listener.host + ']' : listener.host,
                     server.address().substr(server.address().rfind(':')));
}

}  // namespace

Result<void> run_hub(const HubSettings& settings, const std::function<void(const std::string& url)>& on_ready) {
  constexpr Seconds kLongestFarewell{2};
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file-size limit is one more kind of full disk
  const auto claim = claim_state_dir(settings);
  if (!claim) return fail(claim.error());

  ExitDeadline exit_deadline;
  EventLoop loop;
  Hub hub(loop, settings);
  if (auto started = hub.start(); !started) return started;
  const auto listener = choose_listener(settings.config, hub.keyring().has_users());
  if (!listener) return fail(listener.error());
  const auto identity = choose_identity(settings, *listener);
  if (!identity) return fail(identity.error());

  FrontDoor door(loop, hub, listener->is_local);
  auto server =
      HttpServer::on_port(loop, listener->address, [&](const HttpRequest& request) { return door.answer(request); });
  if (!server) return fail(server.error());
  server->use_tls(*identity);
  server->start({allow_connections(settings.config.max_nodes),
                 [&](const HttpRequest& request) { return door.largest_body(request); }});

  Timer farewell(loop, [&] { loop.stop(); });
  loop.on_signals({SIGTERM, SIGINT, SIGHUP}, [&](int signal) {
    if (signal == SIGHUP) {
      const auto renewed = choose_identity(settings, *listener);
      if (renewed) server->use_tls(*renewed);
      return journal(
          "{}", renewed ? "read the certificate again" : "keeping the old certificate: " + renewed.error().message);
    }
    tell_systemd("STOPPING=1");
    hub.database().stop([&] { loop.stop(); });
    farewell.start_by(kLongestFarewell);
  });

  const std::string url = url_of(*listener, *server, *identity != nullptr);
  journal("listening on {}", url);
  if (!hub.keyring().has_users() && !settings.is_simulated)
    journal("with no viewer's or operator's token, anyone on this machine may look, and nobody may act");
  tell_systemd("READY=1");
  if (on_ready) on_ready(url);
  loop.run();
  if (settings.config.database || !settings.config.notify.empty()) exit_deadline.set(Seconds(1));
  return {};
}

}  // namespace gpuward::fleet
