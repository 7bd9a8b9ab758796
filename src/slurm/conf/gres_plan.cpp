#include "slurm/conf/gres_plan.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/cluster.h"

namespace gpuward::slurm_conf {
namespace {

// What a job can be given: a whole GPU or a MIG instance.
struct Device {
  std::size_t gpu = 0;
  const MigDevice* instance = nullptr;
  std::string type;
};

std::string as_type(std::string_view name) {
  std::string type = to_lower(trim(name));
  std::ranges::replace_if(
      type, [](char c) { return !is_letter(c) && !is_digit(c) && c != '-' && c != '.' && c != '+'; }, '_');
  return type;
}

class Planner {
 public:
  Planner(const Hardware& hardware, const GresOptions& options) : hardware_(hardware), options_(options) {}

  Result<GresPlan> plan(const std::vector<std::size_t>& excluded) {
    if (const auto listed = list_devices(excluded); !listed) return fail(listed.error());
    write_node_line();
    const std::string obstacle = why_files_are_unknown(!excluded.empty());
    if (obstacle.empty()) {
      write_records();
    } else if (!excluded.empty()) {
      return fail("cannot tell which device files to leave out: {}", obstacle);
    } else {
      plan_.autodetect = scope() + "AutoDetect=nvml";
      plan_.left_out.push_back({"File", obstacle});
      plan_.notes.emplace_back(
          "AutoDetect=nvml needs a Slurm that was built with NVML, and types that are part of the GPUs' names.");
    }
    if (!excluded.empty()) {
      plan_.notes.emplace_back(
          "Slurm does not hide an excluded GPU from jobs, where it shifts CUDA's numbering. Deny them its device "
          "file.");
    }
    return std::move(plan_);
  }

 private:
  Result<void> list_devices(const std::vector<std::size_t>& excluded) {
    for (std::size_t i = 0; i < hardware_.gpus.size(); ++i) {
      const Gpu& gpu = hardware_.gpus[i].gpu;
      if (holds(excluded, i)) continue;
      if (gpu.trouble)
        return fail("{} does not answer ({}); see gpuward check, or leave it out with --exclude", gpu.label(),
                    name_of(*gpu.trouble));
      if (gpu.mig_enabled != true) {
        devices_.push_back({i, nullptr, options_.type.empty() ? detected_type(gpu) : options_.type});
        continue;
      }
      if (gpu.mig_devices.empty())
        plan_.left_out.push_back({gpu.label(), "it is in MIG mode, and the input shows no instance on it"});
      for (const MigDevice& instance : gpu.mig_devices)
        devices_.push_back({i, &instance, detected_type(gpu, instance)});
    }
    if (devices_.empty())
      return fail("no GPU is left for jobs{}",
                  plan_.left_out.empty() ? "" : ": a GPU in MIG mode needs instances, which nvidia-smi -L shows");
    if (std::ranges::any_of(devices_, [](const Device& device) { return device.type.empty(); })) {
      for (Device& device : devices_) device.type.clear();
      plan_.left_out.push_back({"Type", "the input does not name every GPU and MIG profile; add nvidia-smi -L"});
    }
    // Slurm numbers the devices type by type, so that is the order that Links must have.
    std::vector<std::string> types;
    for (const Device& device : devices_) add_once(types, device.type);
    const auto rank = [&](const Device& device) { return std::ranges::find(types, device.type) - types.begin(); };
    if (!std::ranges::is_sorted(devices_, {}, rank))
      plan_.notes.emplace_back(
          "Slurm numbers these GPUs by type, and CUDA does not. Jobs get the right ones only with "
          "ConstrainDevices=yes.");
    std::ranges::stable_sort(devices_, {}, rank);
    return {};
  }

  void write_node_line() {
    if (!options_.nodes.empty()) {
      plan_.nodes = options_.nodes;
    } else if (const std::string host = hardware_.host.value_or(""); !host.empty() && as_type(host) == to_lower(host)) {
      plan_.nodes = host.substr(0, host.find('.'));
    } else {
      plan_.left_out.push_back({"the node's name", "the input does not show it; give --node"});
    }
    std::vector<GresItem> items;
    for (const Device& device : devices_) items.push_back({"gpu", device.type, 1});
    plan_.gres = spell(items_named(items, "gpu"));
    plan_.node_line = "NodeName=" + plan_.nodes.value_or("NODE");
    if (hardware_.cpus) {
      plan_.node_line += ' ' + cpu_settings(*hardware_.cpus);
    } else {
      plan_.left_out.push_back({"Sockets, CoresPerSocket, ThreadsPerCore",
                                "the input does not show the CPUs' layout; add lscpu or slurmd -C"});
    }
    if (hardware_.memory_mib) {
      plan_.node_line += fmt::format(" RealMemory={}", memory_to_promise(*hardware_.memory_mib));
    } else {
      plan_.left_out.push_back({"RealMemory", "the input does not show the memory; add slurmd -C"});
    }
    plan_.node_line += " Gres=" + plan_.gres;
  }

  [[nodiscard]] const PlacedGpu& placed(const Device& device) const { return hardware_.gpus[device.gpu]; }

  [[nodiscard]] bool knows_minors() const {
    return std::ranges::all_of(devices_, [&](const Device& device) { return placed(device).gpu.minor >= 0; });
  }

  [[nodiscard]] std::string why_files_are_unknown(bool excludes) const {
    for (const Device& device : devices_) {
      if (device.instance != nullptr && instance_files(device).empty())
        return "the input does not show the MIG instances' device files; add nvidia-smi -q and "
               "/proc/driver/nvidia-caps/mig-minors";
    }
    // Alike GPUs can take their files in any order.
    if (knows_minors() ||
        (!excludes && devices_.size() == hardware_.gpus.size() && devices_.front().type == devices_.back().type))
      return "";
    return std::string(kNoMinors);
  }

  [[nodiscard]] std::vector<std::string> instance_files(const Device& device) const {
    const Number minor = placed(device).gpu.minor;
    const Number gpu_instance = device.instance->gpu_instance;
    const Number compute_instance = device.instance->compute_instance;
    if (!minor || !gpu_instance || !compute_instance) return {};
    std::vector<std::string> files{fmt::format("/dev/nvidia{}", *minor)};
    for (const std::string& part : {std::string(), fmt::format("ci{}/", *compute_instance)}) {
      const auto cap = hardware_.mig_minors.find(fmt::format("gpu{}/gi{}/{}access", *minor, *gpu_instance, part));
      if (cap == hardware_.mig_minors.end()) return {};
      files.push_back(fmt::format("/dev/nvidia-caps/nvidia-cap{}", cap->second));
    }
    return files;
  }

  bool can_write_cores() {
    const auto is_placed = [&](const Device& device) { return !placed(device).sockets.empty(); };
    if (hardware_.cpus && std::ranges::all_of(devices_, is_placed)) return true;
    plan_.left_out.push_back(
        {"Cores", hardware_.cpus ? "the input does not show each GPU's socket; add nvidia-smi topo -m and lscpu -p"
                                 : "it takes nvidia-smi topo -m, and lscpu to turn its thread numbers into cores"});
    return false;
  }

  bool can_write_links() {
    if (devices_.size() == 1 ||
        std::ranges::any_of(devices_, [](const Device& device) { return device.instance != nullptr; }))
      return false;
    if (placed(devices_.front()).nvlinks.empty()) {
      plan_.left_out.push_back({"Links", "the input does not show the NVLinks; add nvidia-smi topo -m"});
      return false;
    }
    return std::ranges::any_of(devices_, [&](const Device& from) {
      return std::ranges::any_of(devices_, [&](const Device& to) { return placed(from).nvlinks[to.gpu] > 0; });
    });
  }

  [[nodiscard]] std::string cores_of(const Device& device, const CpuLayout& layout) const {
    // Slurm takes one socket or all of them.
    const std::vector<int>& sockets = placed(device).sockets;
    return sockets.size() == 1 ? layout.cores_of(sockets[0], sockets[0]) : layout.cores_of(0, layout.sockets - 1);
  }

  [[nodiscard]] std::string links_of(const Device& device) const {
    std::vector<std::string> counts;
    counts.reserve(devices_.size());
    for (const Device& other : devices_)
      counts.push_back(std::to_string(&other == &device ? -1 : placed(device).nvlinks[other.gpu]));
    return join(counts, ",");
  }

  [[nodiscard]] std::string scope() const {
    return options_.central ? fmt::format("NodeName={} ", plan_.nodes.value_or("NODE")) : "";
  }

  void write_records() {
    const bool is_mapped = knows_minors();
    if (!is_mapped) {
      plan_.left_out.push_back({"Cores, Links", std::string(kNoMinors)});
      plan_.notes.emplace_back(
          "The device files are numbered from 0, as the driver does on a host. Compare with ls /dev/nvidia[0-9]*.");
    }
    const bool with_cores = is_mapped && can_write_cores();
    const bool with_links = is_mapped && can_write_links();
    for (const Device& device : devices_) {
      const Gpu& gpu = placed(device).gpu;
      GresPlan::Record record{.line = scope() + "Name=gpu"};
      if (!device.type.empty()) record.type = device.type;
      if (is_mapped) {
        record.uuid = device.instance != nullptr ? device.instance->uuid : gpu.uuid;
        record.pci = gpu.pci;
      }
      const std::int64_t minor = is_mapped ? gpu.minor.value_or(0) : std::ssize(plan_.records);
      record.files =
          device.instance != nullptr ? instance_files(device) : std::vector{fmt::format("/dev/nvidia{}", minor)};
      if (with_cores) record.cores = cores_of(device, hardware_.cpus.value_or(CpuLayout{}));
      if (with_links) record.links = links_of(device);
      const auto add = [&](std::string_view key, const Text& value) {
        record.line += value ? fmt::format(" {}={}", key, *value) : "";
      };
      add("Type", record.type);
      add(device.instance != nullptr ? "MultipleFiles" : "File", join(record.files, ","));
      add("Cores", record.cores);
      add("Links", record.links);
      plan_.records.push_back(std::move(record));
      if (device.instance != nullptr)
        add_once(plan_.notes,
                 "MIG instances that are listed by hand need ConstrainDevices=yes, and a new gres.conf whenever they "
                 "are made anew.");
    }
  }

  static constexpr std::string_view kNoMinors =
      "the input does not show which GPU is which /dev/nvidiaN; add nvidia-smi -q, or give --minor-is-index";

  const Hardware& hardware_;
  const GresOptions& options_;
  std::vector<Device> devices_;
  GresPlan plan_;
};

}  // namespace

std::string detected_type(const Gpu& gpu) {
  // nvidia-smi's table cuts a long name short.
  const std::string name = gpu.name.value_or("");
  return name.ends_with("...") ? "" : as_type(name);
}

std::string detected_type(const Gpu& gpu, const MigDevice& device) {
  const std::string whole = detected_type(gpu);
  return !whole.empty() && device.profile ? as_type(whole + ' ' + *device.profile) : "";
}

std::string cpu_settings(const CpuLayout& layout) {
  return fmt::format("Sockets={} CoresPerSocket={} ThreadsPerCore={}", layout.sockets, layout.cores_per_socket,
                     layout.threads_per_core);
}

Result<GresPlan> plan_gres(const Hardware& hardware, const std::vector<std::size_t>& excluded,
                           const GresOptions& options) {
  if (hardware.gpus.empty()) return fail("the input shows no GPU; give the output of nvidia-smi -q");
  return Planner(hardware, options).plan(excluded);
}

}  // namespace gpuward::slurm_conf
