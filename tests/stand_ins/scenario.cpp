#include "scenario.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>
#include <variant>

namespace stand_in {
namespace {

using Value = std::variant<double, std::string>;
using Values = std::map<std::string, Value, std::less<>>;

using Stamp = std::array<std::int64_t, 4>;

struct Scenario {
  std::mutex lock;
  std::array<Stamp, 2> file_stamps{};
  std::map<unsigned, Values> by_gpu;
  Values all;
  Values node;
};

Scenario& scenario() {
  static auto* const shared = new Scenario;  // never destroyed: threads may hang in here at exit
  return *shared;
}

void load(Scenario& into, const nlohmann::json& json) {
  into.by_gpu.clear();
  into.all.clear();
  into.node.clear();
  const nlohmann::json flat = json.flatten();
  for (const auto& entry : flat.items()) {
    const nlohmann::json& value = entry.value();
    if (value.is_null()) continue;
    std::string key = entry.key().substr(1);
    Values* values = &into.node;
    if (key.starts_with("all/")) {
      values = &into.all;
      key.erase(0, key.find('/') + 1);
    } else if (key.starts_with("gpus/")) {
      key.erase(0, key.find('/') + 1);
      values = &into.by_gpu[static_cast<unsigned>(std::stoul(key))];
      key.erase(0, key.find('/') + 1);
    }
    (*values)[key] = value.is_string()
                         ? Value(value.get<std::string>())
                         : Value(value.is_boolean() ? value.get<bool>() ? 1.0 : 0.0 : value.get<double>());
  }
}

Stamp stamp_of(const char* path) {
  struct stat status {};
  if (::stat(path, &status) != 0) return {};
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, static_cast<std::int64_t>(status.st_ino)};
}

void refresh() {
  static const char* const path = std::getenv("GPUWARD_SCENARIO");
  if (path == nullptr) return;
  static const std::string* const changes_path = new std::string(changes_file());
  const std::array stamps{stamp_of(path), stamp_of(changes_path->c_str())};
  const std::scoped_lock held(scenario().lock);
  if (stamps == scenario().file_stamps) return;
  // A file that is half written leaves the last scenario in place.
  auto json = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  if (!json.is_object()) return;
  if (const auto changes = nlohmann::json::parse(std::ifstream(*changes_path), nullptr, false); changes.is_object())
    json.merge_patch(changes);
  scenario().file_stamps = stamps;
  if (json.empty()) return load(scenario(), {{"healthy", true}});
  load(scenario(), json);
}

std::optional<Value> find(unsigned gpu, std::string_view key) {
  Scenario& now = scenario();
  const std::scoped_lock held(now.lock);
  const auto own = now.by_gpu.find(gpu);
  // The node's errors are for calls that name no GPU.
  const bool node_applies = gpu == kNode || !key.starts_with("errors/");
  for (const Values* values : {own != now.by_gpu.end() ? &own->second : nullptr, gpu != kNode ? &now.all : nullptr,
                               node_applies ? &now.node : nullptr}) {
    if (values == nullptr) continue;
    if (const auto found = values->find(key); found != values->end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> find_number(unsigned gpu, std::string_view key) {
  const auto value = find(gpu, key);
  return value && value->index() == 0 ? std::optional(std::get<double>(*value)) : std::nullopt;
}

std::optional<std::string> find_text(unsigned gpu, std::string_view key) {
  const auto value = find(gpu, key);
  return value && value->index() == 1 ? std::optional(std::get<std::string>(*value)) : std::nullopt;
}

std::string changes_file() {
  const char* const path = std::getenv("GPUWARD_SCENARIO");
  return path == nullptr ? "" : std::string(path) + ".changes";
}

bool is_fixed() {
  static const bool fixed = std::getenv("GPUWARD_SCENARIO") == nullptr || (refresh(), flag(kNode, "fixed"));
  return fixed;
}

int enter(unsigned gpu, std::string_view call) {
  if (is_fixed()) return 0;
  while (true) {
    refresh();
    auto error = find(gpu, std::string("errors/").append(call));
    if (!error) error = find(gpu, "errors/*");
    if (!error) return 0;
    if (const double* status = std::get_if<double>(&*error)) return static_cast<int>(*status);
    if (std::get<std::string>(*error) == "crash") static_cast<void>(std::raise(SIGSEGV));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

unsigned gpu_count() {
  return static_cast<unsigned>(number(kNode, "count", 8));
}

std::string gpu_name(unsigned gpu) {
  return find_text(gpu, "name").value_or("NVIDIA H100 80GB HBM3");
}

std::string gpu_uuid(unsigned gpu) {
  return find_text(gpu, "uuid").value_or(fmt::format("GPU-57a2d100-0000-4000-8000-{:012x}", gpu));
}

std::string mig_uuid(unsigned gpu, unsigned slot) {
  const auto serial = static_cast<unsigned>(number(gpu, fmt::format("mig/{}/serial", slot - 1), slot));
  return fmt::format("MIG-57a2d100-0000-4000-{:04x}-{:012x}", serial, gpu);
}

bool has_mig_on(unsigned gpu) {
  return flag(gpu, "mig_mode", find_text(gpu, "mig/0/profile").has_value());
}

unsigned gpu_bus(unsigned gpu) {
  constexpr std::array<unsigned, 8> kHgxBuses{0x18, 0x2a, 0x3a, 0x5d, 0x9a, 0xab, 0xba, 0xdb};
  const unsigned usual = kHgxBuses.at(gpu % 8) + gpu / 8;
  return static_cast<unsigned>(number(gpu, "bus", usual));
}

}  // namespace stand_in
