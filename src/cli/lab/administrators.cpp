#include "base/text.h"
#include "cli/console.h"
#include "cli/lab/lab_commands.h"

namespace gpuward {
namespace {

using lab::Verb;

// Each of these takes the group first.
Command about_group(const SharedLabOptions& options, std::string name, std::string summary, std::vector<Option> more,
                    std::string examples = {}) {
  more.insert(more.begin(),
              {.names = "GROUP", .target = &options->request.group, .help = "The group", .is_required = true});
  return {.name = std::move(name),
          .summary = std::move(summary),
          .examples = std::move(examples),
          .options = std::move(more),
          .run = asking_lab(options),
          .changes_things = true};
}

Command group_settings_command(Verb verb, std::string name, std::string summary) {
  const auto options = lab_options(verb);
  lab::Request& request = options->request;
  return about_group(
      options, std::move(name), std::move(summary),
      {{"--pi", &request.pi, "The account of whoever leads it", "USER"},
       {"--create", &request.create_accounts, "Make that account if it does not exist"},
       {"--network", &request.network, "Put its new containers on this Docker network, not on bridge", "NETWORK"}});
}

Command grant_command() {
  const auto options = lab_options(Verb::grant);
  Command command =
      about_group(options, "grant", "Give a group GPUs of its own (administrator)",
                  {{"GPU", &options->request.names, "An index, a UUID, or a MIG device as 3:1"},
                   {"--count", &options->number, "Pick this many that are healthy, free and close together", "N"},
                   {"--profile", &options->request.profile, "With --count: MIG devices of this profile", "PROFILE"}},
                  "  gpuward lab grant vision --count 2\n  gpuward lab grant speech 4 5\n  gpuward lab grant class "
                  "--count 3 --profile 1g.10gb");
  command.run = [options](const CommonOptions& common) {
    options->request.count = parse_integer(options->number);
    if (!options->number.empty() && options->request.count < 1) return usage_error("--count must be a number from 1");
    return ask_lab(options->request, common);
  };
  return command;
}

Command revoke_command() {
  const auto options = lab_options(Verb::revoke);
  return about_group(options, "revoke", "Take GPUs from a group (administrator)",
                     {{.names = "GPU",
                       .target = &options->request.names,
                       .help = "An index, a UUID, a MIG device as 3:1, or all",
                       .is_required = true},
                      {"--force", &options->request.force, "Stop the group's containers that have it"}});
}

Command allowance_command(Verb verb, std::string summary, std::string examples = {}) {
  const auto options = lab_options(verb);
  lab::Request& request = options->request;
  std::vector<Option> more{{"--folder", &request.folders, "A folder of the host's, with all under it", "PATH[:ro]"},
                           {"--ports", &request.ports, "Ports of the host's", "FIRST[-LAST]"},
                           {"--image", &request.images, "Images, with * for any text", "PATTERN"}};
  for (Option& option : more) option.takes_one_value = true;
  return about_group(options, std::string(name_of(verb)), std::move(summary), std::move(more), std::move(examples));
}

Command adopt_command() {
  const auto options = lab_options(Verb::adopt);
  lab::Request& request = options->request;
  return about_group(
      options, "adopt", "Give a group a container that exists, as it is (administrator)",
      {{.names = "CONTAINER", .target = &request.names, .help = "Its name or id in Docker", .is_required = true},
       {"--as", &request.new_name, "What the group is to call it", "NAME"},
       {"--force", &request.force, "Accept a folder whose path a user could change. Never widens the grant"}});
}

}  // namespace

std::vector<Command> lab_administrator_commands() {
  return {{.name = "group",
           .summary = "Add, change and remove groups (administrator)",
           .subcommands = {group_settings_command(Verb::group_add, "add", "Make a group"),
                           group_settings_command(Verb::group_set, "set", "Change a group's PI or network"),
                           about_group(lab_options(Verb::group_remove), "remove",
                                       "Remove a group that has no containers", {})}},
          grant_command(),
          revoke_command(),
          allowance_command(
              Verb::allow, "Let a group use folders, ports and images (administrator)",
              "  gpuward lab allow vision --folder /data/vision --folder /data/sets:ro --ports 5900-5919 --image '*'"),
          allowance_command(Verb::disallow, "Take folders, ports and images back (administrator)"),
          adopt_command()};
}

}  // namespace gpuward
