#include "agent/service.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "agent/client.h"
#include "agent/routes.h"
#include "base/journal.h"
#include "base/text.h"

namespace gpuward {
namespace {

// The lock is on the folder itself, which needs no space on the disk. A folder that cannot be had is no reason to stop.
Result<Fd> claim_state_dir(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path, ignored);
  auto folder = open_to_read(path, O_DIRECTORY);
  if (!folder) return Fd();
  if (::flock(folder->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail("another agent is using {}", path);
  return folder;
}

// A third of the time that systemd allows.
std::optional<Seconds> watchdog_interval() {
  const char* variable = std::getenv("WATCHDOG_USEC");
  const Number microseconds = parse_integer(variable != nullptr ? variable : "");
  return microseconds > 0 ? std::optional(Seconds(static_cast<double>(*microseconds) / 3e6)) : std::nullopt;
}

}  // namespace

Result<void> run_agent(const std::string& root, AgentSettings settings,
                       const std::function<Result<AgentSettings>()>& reread) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file-size limit is one more kind of full disk
  const AgentConfig config = settings.config.agent;
  const auto claim = claim_state_dir(config.state_dir);
  if (!claim) return fail(claim.error());

  EventLoop loop;
  Agent agent(loop, root, std::move(settings));
  auto network = HttpServer::on_port(loop, config.listen,
                                     [&](const HttpRequest& request) { return answer_network(agent, request); });
  if (!network) return fail(network.error());
  network->use_tls(agent.settings().tls);
  const std::string socket = AgentClient::socket_in(config.state_dir);
  auto local =
      HttpServer::on_socket(loop, socket, [&](const HttpRequest& request) { return answer_local(agent, request); });
  if (!local) journal("{}; commands will not find this agent", local.error().message);

  loop.on_signals({SIGTERM, SIGINT, SIGHUP}, [&](int signal) {
    if (signal != SIGHUP) return loop.stop();
    agent.reload(reread());
    network->use_tls(agent.settings().tls);
  });
  const auto interval = watchdog_interval();
  Timer watchdog(loop, [&] {
    tell_systemd("WATCHDOG=1");
    watchdog.start(interval.value_or(Seconds(0)));
  });

  agent.start([&] {
    network->start();
    if (local) local->start();
    journal("listening on {}", network->address());
    agent.uplink().start(network->address());
    tell_systemd("READY=1");
    if (interval) watchdog.start(*interval);
  });
  loop.run();

  tell_systemd("STOPPING=1");
  if (local) ::unlink(socket.c_str());
  agent.stop();
  return {};
}

}  // namespace gpuward
