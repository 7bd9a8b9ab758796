#pragma once

#include <string>
#include <vector>

#include "docker/engine.h"
#include "usage/ledger.h"

namespace gpuward {

// What one survey leaves for the next, so that each container is inspected once.
struct DockerMemory {
  struct Running {
    std::string id;
    Text mount_namespace;
  };

  std::string api_version;
  Decimal events_read_to;
  std::vector<Running> running;
};

// One look at Docker's containers. It can block, and so is for a child process.
class DockerSurvey {
 public:
  DockerSurvey(const std::string& socket, std::string root, const std::vector<Gpu>& gpus, const Ledger& ledger,
               DockerMemory& memory, News& news);

  // False if the daemon did not tell all; the news then says why.
  bool look();

  // For a container that was given no GPU, and has a process on one.
  void describe(const std::string& id);

  [[nodiscard]] Text container_of(std::int64_t pid) const;

 private:
  Result<void> try_to_look();
  Result<void> inspect(const std::string& id);
  void add_sighting(const docker::Container& container);
  [[nodiscard]] bool is_awaited(const std::string& id) const;

  docker::Engine engine_;
  std::string root_;
  const std::vector<Gpu>& gpus_;
  std::vector<const JobRecord*> awaited_;
  DockerMemory& memory_;
  News& news_;
};

}  // namespace gpuward
