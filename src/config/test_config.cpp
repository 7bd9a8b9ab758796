#include "config/test_config.h"

#include "config/section.h"

namespace gpuward {
namespace {

TestConfig::Command read_command(Section& section) {
  TestConfig::Command entry{.hosts = read_hosts(section), .level = section.integer("level", 1, 3).value_or(3)};
  TestCommand& command = entry.command;
  command.arguments = section.texts("run");
  if (command.arguments.empty() || command.arguments.front().empty()) {
    section.refuse("run", R"(run is required, as a list such as ["dcgmi", "diag", "-r", "2"])");
    return entry;
  }
  const std::string& program = command.arguments.front();
  command.name = section.text("name").value_or(program.substr(program.rfind('/') + 1));
  command.timeout = section.duration("timeout", Seconds(0.1), Seconds(86400)).value_or(command.timeout);
  return entry;
}

}  // namespace

std::vector<TestCommand> TestConfig::commands_for(const Text& host, std::int64_t level) const {
  std::vector<TestCommand> chosen;
  for (const Command& entry : commands) {
    if (entry.level <= level && entry.hosts.include(host)) chosen.push_back(entry.command);
  }
  return chosen;
}

TestConfig read_test_config(Section& top) {
  TestConfig config;
  top.table("test", [&](Section& test) {
    config.hang_after = test.duration("hang_after", Seconds(1), Seconds(3600)).value_or(config.hang_after);
    config.stop_temperature_c = test.integer("stop_temperature", 30, 120);
    config.durations = {std::nullopt, test.duration("level_2_duration", Seconds(0), Seconds(86400)),
                        test.duration("level_3_duration", Seconds(0), Seconds(86400))};
    test.tables("command", [&](Section& entry) { config.commands.push_back(read_command(entry)); });
  });
  return config;
}

}  // namespace gpuward
