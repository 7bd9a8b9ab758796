#include <unistd.h>

#include <csignal>
#include <thread>

#include "lab/service/handlers.h"
#include "lab/service/relay.h"
#include "lab/service/running.h"
#include "tenancy/blueprint.h"
#include "tenancy/syntax.h"

namespace gpuward::lab {
namespace {

// The command watches for the keys itself. Docker is given the same, so that it never acts on others.
Ruling<SessionOptions> options_of(const Request& request) {
  SessionOptions options = request.session.value_or(SessionOptions{});
  if (options.detach_keys.empty()) options.detach_keys = kUsualDetachKeys;
  return parse_detach_keys(options.detach_keys).map([&](const std::string& /*bytes*/) { return options; });
}

tl::unexpected<Denial> not_running(const Claim& claim) {
  return fail(Denial(Error{fmt::format("{0} is not running; start it with: gpuward lab start {0}", claim.name)}));
}

std::function<void(const TerminalSize&)> resizer(Call& call, std::string what, bool has_tty) {
  return [&call, what = std::move(what), has_tty](const TerminalSize& size) {
    constexpr std::int64_t kLargest = 65535;
    if (has_tty && std::min(size.rows, size.columns) > 0 && std::max(size.rows, size.columns) <= kLargest)
      static_cast<void>(docker::resize(call.engine, what, size));
  };
}

// A command's output can begin a moment before Docker has its PID, and end before Docker has its status.
Result<docker::ExecState> await_state(Call& call, const std::string& exec_id,
                                      bool (*is_reached)(const docker::ExecState&)) {
  const Deadline deadline = deadline_in(Seconds(10));
  for (Seconds pause(0.001);; pause = std::min(pause * 2, Seconds(0.2))) {
    auto state = docker::inspect_exec(call.engine, exec_id);
    if (!state || is_reached(*state) || time_left(deadline) == Seconds(0)) return state;
    std::this_thread::sleep_for(pause);
  }
}

// Docker has no call for this. The PID must still be in the container, since it could have gone to another process.
void signal_exec(Call& call, const std::string& exec_id, std::int64_t container_pid, int signal) {
  const auto namespace_of = [](const auto& pid) { return link_name(fmt::format("/proc/{}/ns/pid", pid)); };
  const auto has_begun = [](const docker::ExecState& state) { return state.pid > 0 || state.exit_status; };
  const std::int64_t pid = await_state(call, exec_id, has_begun).value_or(docker::ExecState{}).pid;
  const Text its = pid > 1 ? namespace_of(pid) : std::nullopt;
  if (!its || its != namespace_of(container_pid) || its == namespace_of("self")) return;
  // As a terminal does, so that a script's children end with it.
  const auto leader = static_cast<pid_t>(pid);
  const bool is_for_all = signal != SIGUSR1 && signal != SIGUSR2 && ::getpgid(leader) == leader;
  ::kill(is_for_all ? -leader : leader, signal);
}

Ruling<void> await_exec(Call& call, const std::string& exec_id) {
  const auto state =
      await_state(call, exec_id, [](const docker::ExecState& each) { return each.exit_status.has_value(); });
  if (!state) return fail(state.error());
  if (!state->exit_status) return fail("Docker closed the command's output, and the command is still running");
  call.answer.exit_status = state->exit_status;
  return {};
}

}  // namespace

// With `force` it starts a container that is not running, and misses none of its output.
Ruling<void> attach_to_container(Call& call) {
  const auto target = find_target(call, call.request.names.front(), Role::member);
  if (!target) return fail(target.error());
  const auto options = options_of(call.request);
  if (!options) return fail(options.error());
  const Inspection& found = target->found;
  if (!found.is_running && !call.request.force) return not_running(target->claim);

  const Opening opening{.tty = found.has_tty, .takes_input = options->stdin_open && found.has_stdin};
  auto exit = docker::await_exit(call.engine, found.id, found.is_running);
  if (!exit) return fail(exit.error());
  auto stream = docker::attach(call.engine, found.id, opening.takes_input, options->detach_keys);
  if (!stream) return fail(stream.error());
  if (!found.is_running) {
    if (auto started = start_claimed(call, *target); !started) return started;
  }
  const Relay::Controls controls{
      resizer(call, "containers/" + found.id, found.has_tty),
      [&](int signal) { static_cast<void>(docker::send_signal(call.engine, found.id, signal)); },
      found.stdin_ends && !found.has_tty};
  // A program draws its screen again only if the size changes.
  if (options->size && found.is_running) controls.resize({options->size->rows + 1, options->size->columns + 1});
  if (options->size) controls.resize(*options->size);

  const auto end = Relay(call, target->claim.group, *stream, opening, controls).run();
  if (!end) return fail(end.error());
  if (*end != Relay::End::output_ended) return {};
  const auto status = docker::read_exit_status(*exit);
  if (!status)
    return fail("Docker closed the connection to {}, and did not say that it had ended: {}", target->claim.name,
                status.error().message);
  call.answer.exit_status = *status;
  return {};
}

Ruling<void> exec_in_container(Call& call) {
  const Process& process = call.request.process;
  const auto target = find_target(call, call.request.names.front(), Role::member);
  if (!target) return fail(target.error());
  const auto options = check_process(process).and_then([&] { return options_of(call.request); });
  if (!options) return fail(options.error());
  if (process.command.empty())
    return refuse(Rule::usage, "say what to run, such as: gpuward lab exec -it {} bash", target->claim.name);
  if (!target->found.is_running) return not_running(target->claim);

  const auto id = docker::create_exec(call.engine, target->found.id, process, *options);
  if (!id) return fail(id.error());
  auto stream = docker::start_exec(call.engine, *id, options->tty);
  if (!stream) return fail(stream.error());
  const Relay::Controls controls{resizer(call, "exec/" + *id, options->tty),
                                 [&](int signal) { signal_exec(call, *id, target->found.pid, signal); }, !options->tty};
  if (options->size) controls.resize(*options->size);

  const auto end = Relay(call, target->claim.group, *stream, {options->tty, options->stdin_open}, controls).run();
  if (end == Relay::End::output_ended) return await_exec(call, *id);
  // As when a terminal is closed. Docker alone would leave the command there for ever.
  if (end != Relay::End::detached) controls.signal(SIGHUP);
  return end.map([](Relay::End /*end*/) {});
}

Ruling<void> relay_logs(Call& call) {
  const auto target = find_target(call, call.request.names.front(), Role::member);
  if (!target) return fail(target.error());
  auto stream = docker::open_logs(call.engine, target->found.id, call.request.logs);
  if (!stream) return fail(stream.error());
  return Relay(call, target->claim.group, *stream, {.tty = target->found.has_tty}, {})
      .run()
      .map([](Relay::End /*end*/) {});
}

}  // namespace gpuward::lab
