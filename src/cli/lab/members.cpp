#include <unistd.h>

#include "base/text.h"
#include "base/time.h"
#include "cli/console.h"
#include "cli/lab/lab_commands.h"
#include "cli/moment.h"
#include "lab/client/terminal.h"

namespace gpuward {
namespace {

using lab::Verb;

Option container_option(lab::Request& request) {
  return {
      .names = "CONTAINER", .target = &request.names, .help = "Its name, or the start of its id", .is_required = true};
}

Option detach_option(lab::SessionOptions& session) {
  return {"--detach-keys", &session.detach_keys, "Leave it running with these, not ctrl-p,ctrl-q", "KEYS"};
}

Command listing(Verb verb, std::string summary) {
  return {.name = std::string(name_of(verb)), .summary = std::move(summary), .run = asking_lab(lab_options(verb))};
}

Command ps_command() {
  const auto options = lab_options(Verb::ps);
  return {.name = "ps",
          .summary = "List your groups' containers, running or not",
          .options = {{"-g,--group", &options->request.group, "Only this group's", "GROUP"},
                      {"-a,--all", &options->request.force}},
          .run = asking_lab(options)};
}

Command attach_command() {
  const auto options = lab_options(Verb::attach);
  const auto no_input = std::make_shared<bool>();
  return {.name = "attach",
          .summary = "Join a container's own terminal; ctrl-p ctrl-q leaves it running",
          .options = {container_option(options->request),
                      detach_option(options->request.session.emplace()),
                      {"--no-stdin", no_input.get(), "Only watch"}},
          .run = [options, no_input](const CommonOptions& common) {
            options->request.session->stdin_open = !*no_input;
            options->request.session->size = lab::size_of_terminal();
            return ask_lab(options->request, common);
          }};
}

Command exec_command() {
  const auto options = lab_options(Verb::exec);
  lab::Process& process = options->request.process;
  lab::SessionOptions& session = options->request.session.emplace();
  return {
      .name = "exec",
      .summary = "Run a command in a container",
      .examples = "  gpuward lab exec -it train bash\n  gpuward lab exec train python train.py --epochs 3",
      .options = {container_option(options->request),
                  {"-i,--interactive", &session.stdin_open, "Pass standard input on"},
                  {"-t,--tty", &session.tty, "Give it a terminal"},
                  {.names = "-e,--env",
                   .target = &process.environment,
                   .help = "Set a variable",
                   .value_name = "NAME[=VALUE]",
                   .takes_one_value = true},
                  {"-u,--user", &process.user, "Run as this user of the container's", "USER"},
                  {"-w,--workdir", &process.workdir, "Run in this folder", "PATH"},
                  detach_option(session)},
      .run =
          [options](const CommonOptions& common) {
            if (options->request.session->tty && options->request.session->stdin_open && ::isatty(STDIN_FILENO) == 0)
              return usage_error("standard input is no terminal; leave out -t");
            fill_in_variables(options->request.process.environment);
            options->request.session->size = lab::size_of_terminal();
            return ask_lab(options->request, common);
          },
      .program = &process.command,
      .program_follows_name = true};
}

Command logs_command() {
  const auto options = lab_options(Verb::logs);
  const auto since = std::make_shared<std::string>();
  lab::LogOptions& logs = options->request.logs;
  return {.name = "logs",
          .summary = "Show what a container has printed",
          .options = {container_option(options->request),
                      {"-f,--follow", &logs.follow, "Go on as it prints more"},
                      {"-n,--tail", &options->number, "Only this many of the last lines", "N"},
                      {"--since", since.get(), "Only from this time: 10m, or a date in UTC", "TIME"},
                      {"-t,--timestamps", &logs.timestamps, "Put the time before each line"}},
          .run = [options, since](const CommonOptions& common) {
            lab::Request& request = options->request;
            request.logs.tail = parse_integer(options->number);
            if (!options->number.empty() && options->number != "all" && request.logs.tail < 0)
              return usage_error("--tail must be a number");
            const auto moment = parse_moment(*since, "--since");
            if (!moment) return usage_error(moment.error().message);
            request.logs.since = *moment;
            return ask_lab(request, common);
          }};
}

Command start_command() {
  const auto options = lab_options(Verb::start);
  const auto attaches = std::make_shared<bool>();
  lab::SessionOptions& session = options->request.session.emplace();
  return {.name = "start",
          .summary = "Start containers",
          .options = {container_option(options->request),
                      {"-a,--attach", attaches.get(), "Show its output, and wait for its exit status"},
                      {"-i,--interactive", &session.stdin_open, "The same, and pass standard input on"},
                      detach_option(session)},
          .run =
              [options, attaches](const CommonOptions& common) {
                lab::Request& request = options->request;
                if ((*attaches || request.session->stdin_open) && !common.dry_run) {
                  request.verb = Verb::attach;
                  request.force = true;
                  request.session->size = lab::size_of_terminal();
                } else {
                  request.session.reset();
                }
                return ask_lab(request, common);
              },
          .changes_things = true};
}

Command stopping_command(Verb verb, std::string summary) {
  const auto options = lab_options(verb);
  return {.name = std::string(name_of(verb)),
          .summary = std::move(summary),
          .options = {container_option(options->request),
                      {"-t,--time", &options->number, "Kill it after this long (default 10)", "SECONDS"}},
          .run =
              [options](const CommonOptions& common) {
                options->request.stop_seconds = parse_integer(options->number);
                if (!options->number.empty() && !options->request.stop_seconds)
                  return usage_error("--time must be a number of seconds");
                return ask_lab(options->request, common);
              },
          .changes_things = true};
}

Command desktop_command() {
  const auto options = lab_options(Verb::desktop);
  return {.name = "desktop",
          .summary = "Show a desktop's ports and password",
          .options = {container_option(options->request)},
          .run = asking_lab(options)};
}

}  // namespace

std::vector<Command> lab_member_commands() {
  return {listing(Verb::status, "Show each GPU's owner, containers, use and health"),
          listing(Verb::groups, "Show the groups, and what yours may use"),
          ps_command(),
          attach_command(),
          exec_command(),
          logs_command(),
          start_command(),
          stopping_command(Verb::stop, "Stop containers"),
          stopping_command(Verb::restart, "Stop containers, and start them again"),
          desktop_command()};
}

}  // namespace gpuward
