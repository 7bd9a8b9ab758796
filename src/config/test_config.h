#pragma once

#include <string>
#include <vector>

#include "config/hosts.h"
#include "model/active_test.h"

namespace gpuward {

struct TestConfig {
  struct Command {
    Hosts hosts;
    std::int64_t level = 0;  // it runs at this level and above
    TestCommand command;
  };

  Seconds hang_after{60};
  Number stop_temperature_c;                        // besides each GPU's own limits
  std::array<std::optional<Seconds>, 3> durations;  // by level, where they are not the usual ones
  std::vector<Command> commands;

  [[nodiscard]] std::vector<TestCommand> commands_for(const Text& host, std::int64_t level) const;
};

// The tables [test] and [[test.command]].
TestConfig read_test_config(Section& top);

}  // namespace gpuward
