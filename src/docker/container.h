#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"

// What the Engine API's answers say.

namespace gpuward::docker {

struct Container {
  std::string id;  // 64 hexadecimal digits
  std::string name;
  Text image;
  std::int64_t pid = 0;  // 0 unless it is running
  Number uid;            // if it was told to run as a number
  Decimal started_at;
  Decimal ended_at;
  Text outcome;  // once it has ended
  Decimal cpus;
  bool is_in_a_pod = false;  // through cri-dockerd

  // The GPUs that it was given.
  std::vector<std::string> gpu_names;  // indexes, UUIDs, or "all"
  std::vector<std::int64_t> gpu_minors;
  bool gpus_are_by_variable = false;

  [[nodiscard]] bool has_gpus() const { return !gpu_names.empty() || !gpu_minors.empty(); }
};

struct LifeEvent {
  std::string id;
  bool is_start = false;
  double at = 0;
  Text outcome;  // of an end
};

// An id goes into the path of a request.
bool is_id(std::string_view id);

constexpr const char* kUsualApiVersion = "1.41";

// The newest that both sides know, or else the daemon's oldest.
Result<std::string> choose_api_version(std::string_view json);

Text parse_message(std::string_view json);  // of a refusal
Result<std::vector<std::string>> parse_container_ids(std::string_view json);
Result<Container> parse_container(std::string_view json);
std::vector<LifeEvent> parse_events(std::string_view json_lines);

}  // namespace gpuward::docker
