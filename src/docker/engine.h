#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "docker/container.h"

namespace gpuward::docker {

// The Engine API on a daemon's Unix socket.
class Engine {
 public:
  // `api_version` is that of an earlier connection, which saves asking the daemon.
  Engine(std::string socket, Seconds timeout, std::string api_version = {})
      : socket_(std::move(socket)), timeout_(timeout), api_version_(std::move(api_version)) {}

  Result<std::vector<std::string>> running_ids();
  Result<std::optional<Container>> inspect(const std::string& id);  // nothing if there is no such container

  // As far as the daemon remembers: it keeps only its latest events, and none from before it started.
  Result<std::vector<LifeEvent>> starts_and_ends(double since, double until);

  [[nodiscard]] const std::string& api_version() const { return api_version_; }

 private:
  Result<Text> get(const std::string& path);  // nothing for "not found"

  std::string socket_;
  Seconds timeout_;
  std::string api_version_;
};

}  // namespace gpuward::docker
