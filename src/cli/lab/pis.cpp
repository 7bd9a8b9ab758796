#include <filesystem>
#include <map>

#include "base/text.h"
#include "cli/lab/lab_commands.h"

namespace gpuward {
namespace {

using lab::Verb;

// Options of docker run that a PI may paste. They are passed on, so that the service says why not, and logs it.
constexpr auto kRefusedOptions =
    std::to_array<const char*>({"--pid", "--ipc", "--uts", "--userns", "--cgroupns", "--device", "--device-cgroup-rule",
                                "--cap-add", "--security-opt", "--runtime", "--volumes-from", "--mount"});

struct CreateOptions {
  lab::Request request{.verb = Verb::create};
  bool privileged = false;
  std::map<std::string, std::vector<std::string>> refused;
};

Option repeated(std::string names, std::vector<std::string>& values, std::string help, std::string value_name) {
  return {.names = std::move(names),
          .target = &values,
          .help = std::move(help),
          .value_name = std::move(value_name),
          .takes_one_value = true};
}

Option group_option(lab::Request& request) {
  return {"-g,--group", &request.group, "In this group, if you lead more than one", "GROUP"};
}

int run_create(const CreateOptions& options, const CommonOptions& common) {
  lab::Request request = options.request;
  if (options.privileged) request.order.escapes.emplace_back("--privileged");
  for (const auto& [option, values] : options.refused) {
    for (const std::string& value : values) request.order.escapes.push_back(fmt::format("{} {}", option, value));
  }
  for (std::string& volume : request.order.volumes) {
    std::error_code ignored;
    if (volume.starts_with('.')) volume = fmt::format("{}/{}", std::filesystem::current_path(ignored).native(), volume);
  }
  fill_in_variables(request.process.environment);
  return ask_lab(std::move(request), common);
}

Command create_command() {
  const auto options = std::make_shared<CreateOptions>();
  lab::Request& request = options->request;
  lab::Order& order = request.order;
  std::vector<Option> all{
      {.names = "NAME",
       .target = &request.names,
       .help = "A name for it; its command comes after --",
       .is_required = true},
      {"--image", &order.image, "Its image, which is pulled if need be", "IMAGE"},
      {"--gpus", &order.gpus, "Indexes or UUIDs of the group's GPUs, or all of them (default none)", "LIST|all"},
      {"--shm-size", &order.shm_size, "Shared memory (default 32g)", "SIZE"},
      repeated("-v,--volume", order.volumes, "Mount a folder of the host's, or a volume of the group's",
               "FROM:TO[:ro]"),
      repeated("-p,--publish", order.ports, "Publish a port; on a free one, if none is given", "[HOST_PORT:]PORT"),
      repeated("-e,--env", request.process.environment, "Set a variable", "NAME[=VALUE]"),
      {"--desktop", &order.desktop, "Set a VNC image up with ports and a password"},
      {"--resolution", &order.resolution, "Of the desktop (default 1920x1080)", "WxH"},
      {"--restart", &order.restart, "Start it again when it ends, and after a reboot", "unless-stopped"},
      {"-u,--user", &request.process.user, "Run as this user", "USER[:GROUP]"},
      {"-w,--workdir", &request.process.workdir, "Run in this folder", "PATH"},
      {"--entrypoint", &order.entrypoint, "Run this in place of the image's entrypoint", "PROGRAM"},
      {"--network,--net", &order.network, "Give it no network", "none"},
      {"--pull", &order.pull, "Pull the image even if it is here"},
      {"--no-tty", &order.no_tty, "Give it no terminal, which keeps its two outputs apart"},
      {"--no-start", &order.no_start, "Leave it stopped"},
      group_option(request),
      {"--privileged", &options->privileged}};
  for (const char* option : kRefusedOptions) all.push_back(repeated(option, options->refused[option], "", ""));
  return {
      .name = "create",
      .summary = "Make a container for your group, and start it (PI)",
      .examples = R"(  gpuward lab create tf --image tensorflow/tensorflow:latest-gpu --gpus 0,1 -v /data/vision:/data
  gpuward lab create viz --image consol/debian-xfce-vnc --gpus 2 --desktop --resolution 2560x1440
  gpuward lab create nb --image jupyter/base-notebook -p 8888 -- start-notebook.sh)",
      .options = std::move(all),
      .run = [options](const CommonOptions& common) { return run_create(*options, common); },
      .changes_things = true,
      .program = &request.process.command};
}

Command rm_command() {
  const auto options = lab_options(Verb::rm);
  return {.name = "rm",
          .summary = "Remove containers, with the files inside them; folders and volumes stay (PI)",
          .options = {{.names = "CONTAINER",
                       .target = &options->request.names,
                       .help = "Its name, or the start of its id",
                       .is_required = true},
                      {"-f,--force", &options->request.force, "Even if it is running"}},
          .run = asking_lab(options),
          .changes_things = true};
}

Command member_command(Verb verb, std::string name, std::string summary) {
  const auto options = lab_options(verb);
  lab::Request& request = options->request;
  Command command{.name = std::move(name),
                  .summary = std::move(summary),
                  .options = {{.names = "GROUP", .target = &request.group, .help = "The group", .is_required = true},
                              {.names = "USER",
                               .target = &request.names,
                               .help = "An account, or a Unix group as %NAME",
                               .is_required = true}},
                  .run = asking_lab(options),
                  .changes_things = true};
  if (verb == Verb::member_add)
    command.options.push_back(
        {"--create", &request.create_accounts, "Make the accounts that do not exist (administrator)"});
  return command;
}

}  // namespace

std::vector<Command> lab_pi_commands() {
  return {create_command(),
          rm_command(),
          {.name = "member",
           .summary = "Add and remove a group's members (PI)",
           .subcommands = {
               member_command(Verb::member_add, "add", "Let people use a group's containers"),
               member_command(Verb::member_remove, "remove", "Take people out of a group, and end their sessions")}}};
}

}  // namespace gpuward
