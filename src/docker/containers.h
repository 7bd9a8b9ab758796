#pragma once

#include <functional>

#include "docker/engine.h"
#include "docker/inspection.h"
#include "model/lab_messages.h"

// Making, starting and stopping containers. An id must have come from Docker; a name is escaped.

namespace gpuward::docker {

Result<std::vector<Listing>> list_all(Engine& engine);

// With all of its reach. Nothing if there is no such container.
Result<std::optional<lab::Inspection>> inspect_reach(Engine& engine, const std::string& name_or_id);

Result<std::optional<Image>> find_image(Engine& engine, const std::string& name);

// `on_progress` gets a line on how far it is, and returns false to give up.
Result<void> pull(Engine& engine, const std::string& repository, const std::string& tag_or_digest,
                  const std::function<bool(std::string_view)>& on_progress);

struct Creation {
  std::string name;
  std::string hostname;
  std::string image;
  std::string group;
  std::string claim;
  lab::Process process;
  std::string entrypoint;
  lab::Reach reach;
  std::int64_t shm_bytes = 0;
  Number device_gid;
  bool has_tty = true;
};

Result<std::string> create(Engine& engine, const Creation& creation);  // gives its id

Result<void> start(Engine& engine, const std::string& id);
Result<void> stop(Engine& engine, const std::string& id, Number grace_seconds);
Result<void> remove(Engine& engine, const std::string& id, bool even_if_running, bool with_nameless_volumes);
Result<bool> has_network(Engine& engine, const std::string& name);
Result<void> drop_restart_policy(Engine& engine, const std::string& id);

// Where the daemon keeps containers and volumes.
Result<std::string> data_folder(Engine& engine);

}  // namespace gpuward::docker
